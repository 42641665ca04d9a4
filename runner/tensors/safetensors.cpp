#include "runner/tensors/stored_tensor.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace nightjar::runner {
namespace {

constexpr std::size_t length_bytes = 8;

std::string list_names(const nlohmann::json& header) {
    constexpr std::size_t most_names = 20;
    std::vector<std::string> names;
    for (auto entry = header.begin(); entry != header.end() && names.size() < most_names; ++entry)
        names.push_back(quoted_excerpt(entry.key()));
    const std::size_t left_out = header.size() - names.size();
    return fmt::format("{}{}", fmt::join(names, ", "), left_out > 0 ? fmt::format(" and {} more", left_out) : "");
}

std::string chosen_name(const nlohmann::json& header, const TensorChoice& choice) {
    if (header.empty())
        throw TensorError("it holds no tensor");
    if (!choice.name && header.size() > 1)
        throw TensorError(fmt::format("it holds {} tensors; choose one with FILE:NAME or --tensor: {}", header.size(),
                                      list_names(header)));
    if (choice.name && !header.contains(*choice.name))
        throw TensorError(
            fmt::format("it has no tensor {}, only {}", quoted_excerpt(*choice.name), list_names(header)));
    return choice.name.value_or(header.begin().key());
}

TensorShape whole_numbers(const nlohmann::json& entry, const char* key) {
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array() ||
        !std::all_of(list->begin(), list->end(), [](const nlohmann::json& item) { return item.is_number_unsigned(); }))
        throw TensorError(fmt::format("its tensor's {} is not a list of whole numbers", key));
    return list->get<TensorShape>();
}

Dtype dtype_of_entry(const nlohmann::json& entry, const TensorChoice& choice) {
    const auto found = entry.find("dtype");
    if (found == entry.end() || !found->is_string())
        throw TensorError("its tensor has no dtype");
    const auto type = found->get<std::string>();
    if (type == "F32")
        return Dtype::fp32;
    if (type == "F16")
        return Dtype::fp16;
    if (type == "BF16")
        return Dtype::bf16;
    if (type == "U16" || type == "I16")
        return dtype_of_integers(choice);
    throw TensorError(fmt::format("its type is {}, and only F32, F16 and BF16 can be read", quoted_excerpt(type)));
}

} // namespace

bool looks_like_safetensors(std::string_view content) {
    // The top byte of any real length is zero, which tells it from text.
    return content.size() > length_bytes && content[length_bytes - 1] == 0 && content[length_bytes] == '{';
}

StoredTensor locate_in_safetensors(std::string_view content, const TensorChoice& choice) {
    const std::uint64_t length = little_endian_number(content.substr(0, length_bytes));
    content.remove_prefix(length_bytes);
    if (length > content.size())
        throw TensorError(
            fmt::format("its safetensors header claims {} bytes, but only {} follow", length, content.size()));
    // Room for about 100,000 tensors. Parsed JSON takes many times the memory of its text.
    constexpr std::size_t longest_header = std::size_t{16} << 20U;
    if (length > longest_header)
        throw TensorError("its safetensors header is longer than 16 MiB");

    auto header = nlohmann::json::parse(content.substr(0, length), nullptr, false);
    if (!header.is_object())
        throw TensorError("its safetensors header is not a JSON object");
    header.erase("__metadata__");
    content.remove_prefix(length);

    const std::string name = chosen_name(header, choice);
    const nlohmann::json& entry = header.at(name);
    const Dtype dtype = dtype_of_entry(entry, choice);
    const TensorShape offsets = whole_numbers(entry, "data_offsets");
    if (offsets.size() != 2 || offsets[0] > offsets[1])
        throw TensorError("its tensor's data_offsets are not a start and an end");
    if (offsets[1] > content.size())
        throw TensorError(fmt::format("its data is cut short: {} ends at byte {}, but there are {}",
                                      quoted_excerpt(name), offsets[1], content.size()));
    return {.dtype = dtype,
            .shape = whole_numbers(entry, "shape"),
            .bytes = content.substr(offsets[0], offsets[1] - offsets[0]),
            .name = name};
}

} // namespace nightjar::runner
