#include "models/readers/traces/kernel_names.h"
#include "tests/support/synthetic_trace.h"
#include "tests/support/testing.h"

#include <numeric>

namespace nightjar::test {
namespace {

std::string eventText(const char* category, const std::string& name, int thread, const std::string& start, int length,
                      const std::string& arguments = {}) {
    return R"({"ph": "X", "cat": ")" + std::string(category) + R"(", "name": ")" + name + R"(", "pid": 0, "tid": )" +
           std::to_string(thread) + R"(, "ts": )" + start + R"(, "dur": )" + std::to_string(length) + R"(, "args": {)" +
           arguments + "}}";
}

Trace traceOfEvents(const std::vector<std::string>& events) {
    std::string text = R"({"traceEvents": [)";
    for (const std::string& event : events)
        text += event + (&event == &events.back() ? "]}" : ",\n");
    return traceIn(text);
}

const TraceRow& rowOfKernel(const Trace& trace, const QString& name) {
    return trace.rows.at(std::ranges::find(trace.rows, name, &TraceRow::name) - trace.rows.begin());
}

const std::string rocprofLaunches = "\"Kind\",\"Queue_Id\",\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\"\n"
                                    "\"KERNEL_DISPATCH\",1,\"b(int, int).kd\",90071992547409001,90071992547409004\n"
                                    "\"KERNEL_DISPATCH\",1,\"a\",90071992547408991,90071992547408992\n";
const std::string rocprofStatistics = "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"\n"
                                      "\"a<1, 2> [clone .kd]\",4,3000000,750000,75\n\"b\",1,1000000,1000000,25\n";
const std::string rocprofJson =
    R"({"rocprofiler-sdk-tool": [{"agents": [{"id": {"handle": 5}, "product_name": "Synthetic GPU"}],
    "buffer_records": {"kernel_dispatch": [{"start_timestamp": 1000000, "end_timestamp": 3000000,
        "dispatch_info": {"agent_id": {"handle": 5}, "queue_id": {"handle": 1}, "kernel_id": 8}}],
        "memory_copy": [{"start_timestamp": 4000000, "end_timestamp": 5000000}]},
    "kernel_symbols": [{"kernel_id": 7, "kernel_name": "other.kd"}, {"kernel_id": 8, "kernel_name": "scale.kd"}]}]})";

} // namespace

TEST(Traces, OverlapIsCountedOnceAndComputeHidesTheRest) {
    const Trace trace = traceOfEvents(
        {eventText("kernel", "a", 7, "1000", 4000), eventText("kernel", "b", 8, "3000", 2000),
         eventText("kernel", "ncclDevKernel_AllReduce", 9, "2000", 6000),
         eventText("gpu_memcpy", "Memcpy HtoD", 10, "4000", 2000),
         eventText("gpu_user_annotation", "covers", 7, "1000", 10000), eventText("kernel", "a", 7, "10000", 1000)});
    EXPECT_EQ(trace.stepMs, std::vector{10.0});
    EXPECT_DOUBLE_EQ(exposedMsOf(trace, StepPart::Compute), 5);
    EXPECT_DOUBLE_EQ(exposedMsOf(trace, StepPart::Copy), 1);
    EXPECT_DOUBLE_EQ(exposedMsOf(trace, StepPart::Communication), 2);
    EXPECT_DOUBLE_EQ(exposedMsOf(trace, StepPart::Idle), 2);
    ASSERT_EQ(trace.kernels.size(), 3U);
    EXPECT_EQ(std::tie(trace.kernels[1].name, trace.kernels[1].calls, trace.kernels[1].totalMs),
              std::tuple("a", 2, 5.0));
}

TEST(Traces, KeepNanosecondsOnAClockSince1970) {
    const Trace trace = traceOfEvents({eventText("kernel", "a", 7, "1790857026000000.001", 1),
                                       eventText("kernel", "a", 7, "1790857026000001.004", 1)});
    EXPECT_NEAR(exposedMsOf(trace, StepPart::Idle), 3e-6, 1e-12);
}

TEST(Traces, ABackwardKernelLiesWithinItsForwardOperatorAndAGraphHasNone) {
    const Trace trace = traceOfEvents(
        {eventText("cpu_op", "aten::linear", 1, "100", 50),
         eventText("cpu_op", "aten::addmm", 1, "110", 30, R"("Sequence number": 4)"),
         eventText("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0", 2, "200", 50,
                   R"("Sequence number": 4)"),
         eventText("cpu_op", "aten::mm", 2, "210", 30, R"("Input Dims": [[2, 3], []], "Input type": ["float", ""])"),
         eventText("cuda_runtime", "hipLaunchKernel", 2, "220", 5, R"("correlation": 9)"),
         eventText("kernel", "gemm", 0, "230", 40, R"("correlation": 9)"), eventText("cpu_op", "wrapper", 1, "300", 20),
         eventText("cuda_runtime", "cudaGraphLaunch", 1, "305", 5, R"("correlation": 10)"),
         eventText("kernel", "replayed", 0, "330", 40, R"("correlation": 10)")});
    const TraceRow& row = rowOfKernel(trace, "gemm");
    EXPECT_EQ(row.op, "aten::mm");
    EXPECT_EQ(row.scope, QStringList({"aten::linear", "aten::addmm"}));
    EXPECT_EQ(row.shapes, "[[2, 3], []]");
    EXPECT_EQ(rowOfKernel(trace, "replayed").op, "");
    EXPECT_EQ(std::ranges::count(trace.timeline.bars, StepPart::Idle, &TimelineBar::part), 3)
        << "both threads are drawn";
}

TEST(Traces, AWarmUpAndAnUnfinishedStepAreLeftOut) {
    SimulatedProgram program{.steps = 6};
    program.vary = [](int step, auto& launches) {
        launches[0].hostUs = step == 0 ? 90'000 : 0;
        launches.resize(step == 5 ? 0 : 3);
    };
    const Trace trace = traceIn(program.json().dump());
    EXPECT_EQ(trace.markedSteps, 6);
    EXPECT_THAT(trace.stepMs, testing::AllOf(testing::SizeIs(4), testing::Each(testing::DoubleNear(10, 0.2))));
    EXPECT_EQ(trace.notes.size(), 2);
}

TEST(Traces, SecretsInAnnotationsAreHidden) {
    const Trace trace =
        traceOfEvents({eventText("user_annotation", "get https://me:hunter2pass@example.org/x", 1, "1", 90),
                       eventText("cpu_op", "aten::add", 1, "50", 5)});
    EXPECT_TRUE(trace.isOfCpu);
    EXPECT_TRUE(qUncompress(packTrace(trace)).contains("example.org"));
    EXPECT_FALSE(qUncompress(packTrace(trace)).contains("hunter2pass"));
}

TEST(Traces, RocprofInEachForm) {
    const Trace launches = traceIn(rocprofLaunches);
    EXPECT_EQ(launches.kernels.at(0).name, "b(int, int)");
    EXPECT_NEAR(launches.stepMs.at(0), 13e-6, 1e-12);

    EXPECT_EQ(
        traceIn(QString::fromStdString(rocprofLaunches + "Total,2,,5,9\n").replace('\n', '\r').toStdString()).stepMs,
        launches.stepMs);

    const Trace statistics = traceIn(rocprofStatistics);
    EXPECT_TRUE(statistics.hasOnlyTotals());
    EXPECT_EQ(statistics.kernels.at(0).name, "a<1, 2>");
    EXPECT_EQ(statistics.stepMs, std::vector{4.0});

    const Trace json = traceIn(rocprofJson, "out/rank_3/1_results.json");
    EXPECT_EQ(std::tie(json.device, json.rank, json.kernels.at(0).name), std::tuple("Synthetic GPU", 3, "scale"));
    EXPECT_DOUBLE_EQ(exposedMsOf(json, StepPart::Copy), 1);
}

TEST(Traces, NsightInEachLayout) {
    for (const char* text :
         {"Processing [a.sqlite] with [cuda_gpu_kern_sum.py]...\nTime (%),Total Time "
          "(ns),Instances,Name\n100.0,1500000,1200,\"k<a, b>\"\n",
          "\xEF\xBB\xBFTime (%);Total Time (ms);Instances;Name\r\n100,0;1,5;1.200;k<a, b>\r\n",
          " ** NVTX Range Summary (nvtx_sum):\n\n Time (%)  Total Time (ns)  Instances  Range\n 100.0  5  1  :a\n\n"
          " Time (%)  Total Time (ns)  Instances  Name\n --------  ---  ---  ---\n    100.0   1,500,000   1,200  k<a, "
          "b>\n\nmore\n",
          "+--+\n| Time(%) | Total Time (us) | Instances | Name |\n+--+\n| 100.0 | 1,500.0 | 1200 | k<a, b> "
          "|\n+--+\n"}) {
        EXPECT_TRUE(beginsLikeTrace(text)) << text;
        const Trace trace = traceIn(text);
        ASSERT_EQ(trace.kernels.size(), 1U) << text;
        EXPECT_EQ(std::tie(trace.kernels[0].name, trace.kernels[0].calls, trace.kernels[0].totalMs),
                  std::tuple("k<a, b>", 1200, 1.5));
    }
}

TEST(Traces, LookAlikesAndDamageAreRefusedWithTheirCause) {
    const std::string statistics = "Name,Calls,TotalDurationNs,Percentage\n";
    for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
             {"", "empty"},
             {R"({"entries": []})", "no trace of PyTorch"},
             {R"({"traceEvents": [{"ph": "X", "cat": "v8", "ts": 1, "dur": 1}]})", "no kernel and no operator"},
             {R"({"traceEvents": [{"ph": "X", "cat": "kernel", "ts": "soon", "dur": 1}]})", "no valid 'ts'"},
             {R"({"traceEvents": )" + std::string(200, '['), "nested"},
             {"Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\na,b,1,2\n", "counters"},
             {"Kernel_Name,Start_Timestamp,End_Timestamp\na,8.81933E+15,8.81933E+15\n", "line 2: '8.81933E+15'"},
             {statistics + "hipMalloc,1,5,50\nhipFree,1,5,50\n", "API calls"},
             {statistics + "a,1,5,50\n", "cut short"},
             {statistics + "a,1,5,50\nb,1", "line 3"}})
        EXPECT_THAT(errorOf([&text] { traceIn(text); }), Says(cause)) << text;
}

TEST(Traces, NamesOfOneKernelAndOfOneFamily) {
    EXPECT_EQ(kernelIdentity("void ns::k<(int)128, (bool)1>(float *)"), kernelIdentity("_ZN2ns1kILi128ELb1EEEvPf"));
    EXPECT_NE(kernelIdentity("k<128>"), kernelIdentity("k<64>"));
    EXPECT_EQ(kernelIdentity("triton_poi_fused_add_3"), kernelIdentity("triton_poi_fused_add_17"));
    EXPECT_EQ(kernelFamily("nvjet_tst_128x256"), kernelFamily("void cutlass::Kernel2<cutlass_75_s1688gemm_align1>(P)"));
    EXPECT_EQ(shortKernelName("void at::native::reduce_kernel<512, at::native::MeanOps<float> >(X)"),
              "reduce_kernel (MeanOps)");
}

TEST(TraceProperties, EveryMomentIsCountedOnceInAnyOrderOfEvents) {
    std::mt19937 random(7);
    for (unsigned round = 0; round < 40; ++round) {
        SimulatedProgram program{{}, static_cast<int>(1 + random() % 4), random() % 4 != 0, random() % 2 == 0};
        for (int launch = 0; launch < 8; ++launch)
            program.launches.push_back({"op" + std::to_string(random() % 3),
                                        std::array{"a", "b", "nccl", "Memcpy"}.at(random() % 4),
                                        static_cast<double>(1 + random() % 500),
                                        {},
                                        {},
                                        static_cast<int>(7 + random() % 3),
                                        static_cast<double>(random() % 200),
                                        random() % 5 == 0});
        Json json = program.json();
        const Trace trace = traceIn(json.dump());
        EXPECT_NEAR(exposedMsOf(trace), std::reduce(trace.stepMs.begin(), trace.stepMs.end()), 1e-9) << round;
        std::shuffle(json["traceEvents"].begin(), json["traceEvents"].end(), random);
        const Trace shuffled = unpackTrace(packTrace(traceIn(json.dump(1))));
        EXPECT_EQ(shuffled.stepMs, trace.stepMs) << round;
        EXPECT_EQ(shuffled.rows.size(), trace.rows.size()) << round;
        EXPECT_NEAR(exposedMsOf(shuffled, StepPart::Copy), exposedMsOf(trace, StepPart::Copy), 1e-9) << round;
    }
}

TEST(TraceProperties, ACutTraceIsRefusedAndAChangedOneIsReadOrRefused) {
    const std::string whole = SimulatedProgram{.steps = 2}.json().dump();
    for (std::size_t size = 1; size < whole.size(); size += 37)
        EXPECT_THAT(errorOf([&] { traceIn(whole.substr(0, size)); }), Says("cut short")) << size;
    std::mt19937 random(3);
    int read = 0;
    for (int round = 0; round < 400; ++round) {
        std::string text = std::array{whole, rocprofJson, rocprofLaunches, rocprofStatistics}.at(round % 4);
        text[random() % text.size()] = "0199-.e,\"]}\n"[random() % 12];
        errorOf([&] {
            const Trace trace = traceIn(text);
            const double ms = std::reduce(trace.stepMs.begin(), trace.stepMs.end());
            EXPECT_NEAR(exposedMsOf(trace), ms, 1e-6 * ms) << text;
            ++read;
        });
    }
    EXPECT_GT(read, 40);
}

} // namespace nightjar::test
