#pragma once

#include "models/readers/json/json.h"
#include "models/readers/traces/trace_reader.h"

#include <QBuffer>

#include <random>

// Traces in the format of PyTorch's profiler, from a simulated host and GPU. No value here was measured.
namespace nightjar::test {

struct SimulatedLaunch {
    std::string op; ///< empty for a launch outside any operator
    std::string kernel;
    double us = 1000;
    std::string around{}; ///< an operator outside `op`
    Json dims = Json::array({{64, 64}});
    int stream = 7;
    double hostUs = 0;  ///< of the host's own code before it
    bool waits = false; ///< for the GPU, afterwards
};

struct SimulatedProgram {
    std::vector<SimulatedLaunch> launches{{"aten::mm", "gemm_128x128", 8000},
                                          {"aten::gelu", "void gelu_kernel<float>(float*)", 1500},
                                          {"aten::mm", "gemm_64x64", 500}};
    int steps = 5;
    bool marksSteps = true;
    bool synchronises = true;
    int rank = -1;
    double scatter = 0.003;
    unsigned seed = 1;
    std::function<void(int step, std::vector<SimulatedLaunch>&)> vary{};

    Json json() const {
        std::mt19937 random(seed);
        std::normal_distribution<double> noise(1, scatter);
        Json events = Json::array();
        const auto add = [&](const char* category, const std::string& name, int thread, double start, double end,
                             const Json& arguments) {
            events.push_back({{"ph", "X"},
                              {"cat", category},
                              {"name", name},
                              {"pid", 0},
                              {"tid", thread},
                              {"ts", std::round(1000 * start) / 1000},
                              {"dur", std::round(1000 * (end - start)) / 1000},
                              {"args", arguments}});
        };
        double host = 1e6;
        std::map<int, double> streams;
        const auto wait = [&] {
            const double start = host;
            for (const auto& [stream, end] : streams)
                host = std::max(host, end);
            add("cuda_runtime", "cudaStreamSynchronize", 1, start, host += 2, Json::object());
        };
        for (int step = 0, correlation = 1; step < steps; ++step) {
            const double stepStart = host;
            std::vector<SimulatedLaunch> ofStep = launches;
            if (vary)
                vary(step, ofStep);
            for (const SimulatedLaunch& launch : ofStep) {
                const double start = host += launch.hostUs + 5;
                const Json link{{"correlation", correlation++}};
                add("cuda_runtime", "cudaLaunchKernel", 1, start + 5, host += 10, link);
                const double begins = std::max(host, streams[launch.stream]);
                add(launch.kernel.starts_with("Memcpy") ? "gpu_memcpy" : "kernel", launch.kernel, launch.stream, begins,
                    streams[launch.stream] = begins + launch.us * noise(random), link);
                if (launch.waits)
                    wait();
                if (!launch.op.empty())
                    add("cpu_op", launch.op, 1, start + 1, host += 2,
                        {{"Input Dims", launch.dims}, {"Input type", Json::array({"float"})}});
                if (!launch.around.empty())
                    add("cpu_op", launch.around, 1, start, host += 1, Json::object());
            }
            if (synchronises)
                wait();
            if (marksSteps)
                add("user_annotation", "ProfilerStep#" + std::to_string(step), 1, stepStart, host += 5, Json::object());
        }
        Json trace{{"schemaVersion", 1}, {"deviceProperties", Json::array({{{"id", 0}, {"name", "Synthetic GPU"}}})}};
        if (rank >= 0)
            trace["distributedInfo"] = {{"rank", rank}};
        trace["traceEvents"] = events;
        return trace;
    }
};

inline Trace traceIn(const std::string& text, const QString& path = "trace") {
    QByteArray bytes = QByteArray::fromStdString(text);
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    return readTrace(buffer, path);
}

inline double exposedMsOf(const Trace& trace, std::optional<StepPart> part = {}) {
    double ms = 0;
    for (const TraceRow& row : trace.rows) {
        for (const StepShare& share : row.shares)
            ms += part.value_or(row.part) == row.part ? share.exposedMs : 0;
    }
    return ms;
}

} // namespace nightjar::test
