#include "runner/protocol/wire.h"

#include "runner/kernel_checks/framework/case_json.h"
#include "runner/protocol/json.h"
#include "runner/tree_gemm/gemm_timing_json.h"

#include <cmath>

namespace nightjar::runner {
namespace {

constexpr const char* kind_key = "nightjar";

Json message_json(const Inventory& inventory) {
    return {{kind_key, "inventory"},
            {"devices", inventory.devices},
            {"libraries", inventory.libraries},
            {"reason", inventory.reason}};
}

Json message_json(const Setup& setup) {
    return {
        {kind_key, "setup"}, {"scale", name_of(setup.scale)}, {"notes", setup.notes}, {"libraries", setup.libraries}};
}

Json message_json(const Standstill& standstill) {
    return {{kind_key, "standstill"}, {"rank", standstill.rank}, {"meetings", standstill.meetings}};
}

Json message_json(const Ready&) {
    return {{kind_key, "ready"}};
}

Json message_json(const Progress& progress) {
    return {{kind_key, "progress"}, {"stage", progress.stage}, {"fraction", progress.fraction}};
}

Json message_json(const Trial& trial) {
    auto metrics = trial.metrics;
    std::erase_if(metrics, [](const auto& metric) { return !std::isfinite(metric.second); });
    Json checks = Json::array();
    for (const Check& check : trial.checks) {
        checks.push_back({{"name", check.name},
                          {"passed", check.passed},
                          {"detail", check.detail},
                          {"fault", name_of(check.fault)}});
    }
    return {
        {kind_key, "trial"}, {"mean_step_time_ms", trial.mean_step_time_ms}, {"metrics", metrics}, {"checks", checks}};
}

Json message_json(const Failure& failure) {
    return {{kind_key, "failure"}, {"fault", name_of(failure.fault)}, {"message", failure.message}};
}

Json message_json(const Observation& observation) {
    return {{kind_key, observation.extra ? "extra" : "point"},
            {"rank", observation.rank},
            {"name", observation.name},
            {"value", value_json(observation)}};
}

Json message_json(const Section& section) {
    return {{kind_key, "section"}, {"title", section.title}, {"note", section.note}};
}

Json message_json(const Case& finished) {
    return {{kind_key, "case"}, {"case", case_json(finished)}};
}

Json message_json(const Conclusion& conclusion) {
    return {{kind_key, "conclusion"}, {"reason_to_pass", conclusion.reason_to_pass}, {"cases", conclusion.case_count}};
}

Json message_json(const GemmTiming& timing) {
    return {{kind_key, "gemm_timing"}, {"timing", timing_json(timing)}};
}

Observation read_observation(const Json& json, bool extra) {
    const Json& value = json.at("value");
    if (value.is_boolean())
        return {json.at("rank"), json.at("name"), value.get<bool>(), extra};
    return {json.at("rank"), json.at("name"), value.get<std::string>(), extra};
}

Inventory read_inventory(const Json& json) {
    Inventory inventory;
    for (const Json& device : json.at("devices"))
        inventory.devices.push_back({device.at("name"), device.at("memory_bytes")});
    json.at("libraries").get_to(inventory.libraries);
    json.at("reason").get_to(inventory.reason);
    return inventory;
}

Setup read_setup(const Json& json) {
    Setup setup{enum_from_json<Scale>(json.at("scale"))};
    json.at("notes").get_to(setup.notes);
    json.at("libraries").get_to(setup.libraries);
    return setup;
}

Trial read_trial(const Json& json) {
    Trial trial{.mean_step_time_ms = json.at("mean_step_time_ms")};
    json.at("metrics").get_to(trial.metrics);
    for (const Json& check : json.at("checks")) {
        trial.checks.push_back(
            {check.at("name"), check.at("passed"), check.at("detail"), enum_from_json<Fault>(check.at("fault"))});
    }
    return trial;
}

std::optional<Message> read_message(const Json& json) {
    const std::string kind = json.at(kind_key);
    if (kind == "inventory")
        return read_inventory(json);
    if (kind == "setup")
        return read_setup(json);
    if (kind == "standstill")
        return Standstill{json.at("rank"), json.at("meetings")};
    if (kind == "ready")
        return Ready{};
    if (kind == "progress")
        return Progress{json.at("stage"), json.at("fraction")};
    if (kind == "trial")
        return read_trial(json);
    if (kind == "point" || kind == "extra")
        return read_observation(json, kind == "extra");
    if (kind == "section")
        return Section{json.at("title"), json.at("note")};
    if (kind == "case")
        return read_case(json.at("case"));
    if (kind == "conclusion")
        return Conclusion{json.at("reason_to_pass"), json.at("cases")};
    if (kind == "gemm_timing")
        return read_timing(json.at("timing"));
    if (kind == "failure")
        return Failure{enum_from_json<Fault>(json.at("fault")), json.at("message")};
    return std::nullopt;
}

Json job_json(const CellJob& job) {
    return {{kind_key, "cell"},
            {"cell", job.cell},
            {"scale", name_or_null(job.scale)},
            {"seed", job.seed},
            {"trials", job.trials},
            {"inject", name_or_null(job.injection)},
            {"logits_folder", job.logits_folder},
            {"ranks", job.ranks},
            {"until_failure", job.until_failure}};
}

CellJob read_cell_job(const Json& json) {
    return {.cell = json.at("cell"),
            .scale = enum_or_nothing<Scale>(json.at("scale")),
            .seed = json.at("seed"),
            .trials = json.at("trials"),
            .injection = enum_or_nothing<Injection>(json.at("inject")),
            .logits_folder = json.at("logits_folder"),
            .ranks = json.at("ranks"),
            .until_failure = json.at("until_failure")};
}

Json job_json(const ParityJob& job) {
    return {{kind_key, "parity"},
            {"setting", job.setting},
            {"scale", name_or_null(job.scale)},
            {"seed", job.seed},
            {"points", job.points},
            {"plain_collective", names_json(job.plain_collective)},
            {"inject", name_or_null(job.injection)}};
}

ParityJob read_parity_job(const Json& json) {
    ParityJob job{.setting = json.at("setting"),
                  .scale = enum_or_nothing<Scale>(json.at("scale")),
                  .seed = json.at("seed"),
                  .injection = enum_or_nothing<Injection>(json.at("inject"))};
    json.at("points").get_to(job.points);
    for (const Json& block : json.at("plain_collective"))
        job.plain_collective.push_back(enum_from_json<parity::Block>(block));
    return job;
}

Json job_json(const CheckJob& job) {
    return {{kind_key, "check"},
            {"check", job.check},
            {"scale", name_or_null(job.scale)},
            {"seed", job.seed},
            {"ranks", job.ranks},
            {"options", options_json(job.options)},
            {"inject", name_or_null(job.injection)}};
}

CheckJob read_check_job(const Json& json) {
    return {.check = json.at("check"),
            .scale = enum_or_nothing<Scale>(json.at("scale")),
            .seed = json.at("seed"),
            .ranks = json.at("ranks"),
            .options = read_options(json.at("options")),
            .injection = enum_or_nothing<Injection>(json.at("inject"))};
}

Json job_json(const BenchJob& job) {
    return {{kind_key, "bench"}, {"scale", name_or_null(job.scale)}, {"seed", job.seed}};
}

} // namespace

std::string encode_message(const Message& message) {
    return json_text(std::visit([](const auto& content) { return message_json(content); }, message));
}

std::optional<Message> decode_message(std::string_view line) {
    if (!line.starts_with('{'))
        return std::nullopt;
    try {
        return read_message(Json::parse(line));
    } catch (const Json::exception&) {
        return std::nullopt;
    } catch (const std::invalid_argument&) {
        return std::nullopt;
    }
}

std::string encode_job(const Job& job) {
    return json_text(std::visit([](const auto& content) { return job_json(content); }, job));
}

Job decode_job(std::string_view text) {
    const Json json = Json::parse(text);
    const std::string kind = json.at(kind_key);
    if (kind == "cell")
        return read_cell_job(json);
    if (kind == "parity")
        return read_parity_job(json);
    if (kind == "check")
        return read_check_job(json);
    if (kind == "bench")
        return BenchJob{enum_or_nothing<Scale>(json.at("scale")), json.at("seed")};
    throw std::invalid_argument("this worker knows no job of the kind " + kind);
}

} // namespace nightjar::runner
