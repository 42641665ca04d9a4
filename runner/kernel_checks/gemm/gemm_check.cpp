#include "runner/kernel_checks/gemm/problem.h"
#include "runner/kernel_checks/kernel_check.h"

#include <fmt/core.h>

namespace nightjar::runner {
namespace gemm_check {
namespace {

/// Every K is a multiple of 256, so that an eighth of it is whole leaves.
struct Shapes {
    std::vector<Shape> large; ///< Their batches are cut up, down to the sizes of the others.
    std::vector<Shape> few_rows;
    Shape ragged; ///< Fills no tile, and is small enough for the CPU to repeat.
    Shape control;
    Shape vendor;
};

Shapes shapes_at(Scale scale) {
    if (scale == Scale::small) {
        return {.large = {{160, 512, 384}, {160, 1536, 128}},
                .few_rows = {{8, 512, 256}},
                .ragged = {136, 1536, 72},
                .control = {32, 1536, 128},
                .vendor = {160, 1536, 128}};
    }
    return {.large = {{4096, 4096, 12288}, {4096, 12288, 4096}, {4096, 4096, 4096}},
            .few_rows = {{128, 4096, 12288}, {8, 4096, 4096}},
            .ragged = {136, 12288, 264},
            .control = {128, 12288, 4096},
            .vendor = {4096, 12288, 4096}};
}

struct SectionPlan {
    std::string title;
    std::string note;
    std::vector<Variant> variants;
    void (*add_cases)(const KernelCheckContext&, const Variant&);
};

std::vector<SectionPlan> plan_sections(const KernelCheckContext& context, const Shapes& shapes) {
    const auto variants = [&](const std::vector<Shape>& chosen, bool and_portable) {
        std::vector<Variant> all;
        for (const LeafKind leaf : {LeafKind::narrow, LeafKind::wide}) {
            if (from_name<LeafKind>(context.options.choice("leaf")).value_or(leaf) != leaf)
                continue;
            for (const Shape shape : chosen)
                all.push_back({shape, leaf});
            if (and_portable && context.backend != Backend::cpu)
                all.push_back({shapes.ragged, leaf, true});
        }
        return all;
    };
    std::vector<Shape> every_shape = shapes.large;
    every_shape.insert(every_shape.end(), shapes.few_rows.begin(), shapes.few_rows.end());

    return {{"Repeatability",
             "A leaf is the run of products summed in FP32: 32, or K/8 if wide; shapes are M x K x N. Each launch "
             "writes into NaN between guard values.",
             variants(every_shape, true), add_repeat_case},
            {"Batch invariance", "A row's bits must not depend on how many rows are beside it, or on its position.",
             variants(shapes.large, true), add_batch_cases},
            {"TP invariance",
             "K is cut into 2, 4 or 8 shares, as tensor-parallel ranks would hold it, here on one device. Their BF16 "
             "results are merged as a balanced tree, and must equal the unsharded product.",
             variants(every_shape, true), add_balanced_merge_cases},
            {"Storage and paths",
             "Transposed storage must not change a bit. On a GPU, the portable kernel, which uses no tensor cores, "
             "must also equal the CPU.",
             variants({shapes.ragged}, true), add_path_cases},
            {"Accuracy",
             "The tree GEMM and the vendor's library are each judged against FP64, on sampled rows of a large product, "
             "and rerun on small integers, where no sum can round. They need not equal each other.",
             variants(every_shape, true), add_accuracy_case},
            {"Control: left fold",
             "Adding the shares from left to right is the same tree only at TP 2. It must differ at 4 and 8, or the "
             "check could not see a wrong order.",
             variants({shapes.control}, false), add_left_fold_cases}};
}

} // namespace
} // namespace gemm_check

std::string check_gemm(const KernelCheckContext& context) {
    const gemm_check::Shapes shapes = gemm_check::shapes_at(context.scale);
    const auto sections = plan_sections(context, shapes);
    double steps = 1;
    for (const auto& section : sections)
        steps += static_cast<double>(section.variants.size());

    int done = 0;
    for (const auto& section : sections) {
        context.sink.begin_section(section.title, section.note);
        for (const gemm_check::Variant& variant : section.variants) {
            context.sink.progress(section.title + ": " + variant.name(), done++ / steps);
            section.add_cases(context, variant);
        }
    }
    context.sink.begin_section("The vendor's library",
                               fmt::format("Observed only, at K={} and N={}: it may choose another kernel for each "
                                           "batch size, and does not promise the same bits.",
                                           shapes.vendor.k, shapes.vendor.n));
    context.sink.progress("the vendor's library", done / steps);
    add_vendor_cases(context, shapes.vendor);
    return "The tree GEMM repeats, keeps its bits in every batch and at TP 2, 4 and 8, and agrees with FP64; the left "
           "fold differs as it should.";
}

} // namespace nightjar::runner
