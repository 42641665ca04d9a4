#include "models/analysis/artifacts/attribution.h"

#include "models/core/wording.h"

#include <algorithm>

namespace nightjar {
namespace {

struct Observation {
    const ParityLaunch* launch;
    std::size_t group;
};

/// Something that differs between the launches: a variable, or a circumstance such as the binary.
struct Factor {
    QString name;
    bool isVariable = false;
    QStringList values{}; ///< one for each observation

    QString title() const { return isVariable ? name : "the " + name; }
    static QString shortValue(const QString& value) {
        constexpr qsizetype digestLength = 40;
        return value.isEmpty() ? "unset" : value.size() >= digestLength ? value.left(8) : value;
    }
    QString valueText(const QString& value) const {
        return title() + (isVariable && !value.isEmpty() ? '=' : ' ') + shortValue(value);
    }
};

using FactorSet = std::vector<const Factor*>;

class Attributor {
public:
    explicit Attributor(const DigestGroups& grouped) : m_grouped(grouped) {
        for (std::size_t group = 0; group < grouped.groups.size(); ++group) {
            for (const ParityLaunch* launch : grouped.groups[group].launches)
                m_seen.push_back({launch, group});
        }
        addFactors(true, [](const ParityLaunch& launch) { return launch.variables; });
        addFactors(false, [&](const ParityLaunch& launch) { return circumstancesOf(launch.ranks.at(grouped.rank)); });
    }

    Attribution result() const {
        FactorSet all;
        for (const Factor& factor : m_factors)
            all.push_back(&factor);
        if (const auto twins = contradiction(all)) {
            return {{},
                    {twins->first->name + " and " + twins->second->name +
                     " have the same recorded settings and still differ, so this is noise from run to run, or depends "
                     "on something that the files do not record."}};
        }
        // Circumstances are dropped first, so that one is blamed only where no variable explains the groups.
        FactorSet needed = all;
        std::ranges::reverse(all);
        for (const Factor* factor : all) {
            if (const FactorSet fewer = replaced(needed, factor, nullptr); !contradiction(fewer))
                needed = fewer;
        }
        QStringList titles;
        for (const Factor* factor : needed)
            titles << factor->title();
        const QString subject = needed.front()->isVariable ? listed(titles) : capitalised(listed(titles));
        Attribution found{
            departures(needed),
            {subject + (titles.size() == 1 ? " alone separates" : " together separate") + " the groups."}};
        QStringList rivalTitles;
        for (const auto& [factor, rival] : rivals(needed)) {
            found.sentences << coincidence(*factor, *rival) + ", so the two cannot be told apart.";
            rivalTitles << rival->title();
        }
        rivalTitles.removeDuplicates();
        if (!rivalTitles.isEmpty())
            found.departures += ", or with " + rivalTitles.join(" or ");
        found.sentences << repeatText();
        return found;
    }

private:
    template <typename ValuesOf>
    void addFactors(bool areVariables, const ValuesOf& valuesOf) {
        std::map<QString, QStringList> columns;
        for (std::size_t i = 0; i < m_seen.size(); ++i) {
            const QMap<QString, QString> values = valuesOf(*m_seen[i].launch);
            for (const auto& [name, value] : values.asKeyValueRange())
                columns.try_emplace(name, std::ssize(m_seen)).first->second[static_cast<qsizetype>(i)] = value;
        }
        for (const auto& [name, values] : columns) {
            if (values.count(values.first()) < values.size())
                m_factors.push_back({name, areVariables, values});
        }
    }

    static FactorSet replaced(FactorSet set, const Factor* out, const Factor* in) {
        std::erase(set, out);
        if (in != nullptr)
            set.push_back(in);
        return set;
    }

    static QStringList keyOf(const FactorSet& set, std::size_t observation) {
        QStringList key;
        for (const Factor* factor : set)
            key << factor->values.at(static_cast<qsizetype>(observation));
        return key;
    }

    /// Two launches that these factors do not tell apart, and whose digests differ.
    std::optional<std::pair<const ParityLaunch*, const ParityLaunch*>> contradiction(const FactorSet& set) const {
        std::map<QStringList, Observation> first;
        for (std::size_t i = 0; i < m_seen.size(); ++i) {
            const Observation& earlier = first.try_emplace(keyOf(set, i), m_seen[i]).first->second;
            if (earlier.group != m_seen[i].group)
                return std::pair(earlier.launch, m_seen[i].launch);
        }
        return std::nullopt;
    }

    /// Each needed factor with one that could stand in for it.
    std::vector<std::pair<const Factor*, const Factor*>> rivals(const FactorSet& needed) const {
        std::vector<std::pair<const Factor*, const Factor*>> pairs;
        for (const Factor& rival : m_factors) {
            for (const Factor* factor : needed) {
                if (std::ranges::count(needed, &rival) == 0 && !contradiction(replaced(needed, factor, &rival)))
                    pairs.emplace_back(factor, &rival);
            }
        }
        return pairs;
    }

    static QString coincidence(const Factor& factor, const Factor& rival) {
        // From the end, since the last launches are those that depart from the largest group.
        for (qsizetype i = factor.values.size() - 1; i >= 0; --i) {
            const auto together = [&](const QString& a, const QString& b) {
                return (a == factor.values[i]) == (b == rival.values[i]);
            };
            if (std::ranges::equal(factor.values, rival.values, together))
                return factor.valueText(factor.values[i]) + " coincides with " + rival.valueText(rival.values[i]);
        }
        return "The groups fit " + rival.title() + " as well as " + factor.title();
    }

    /// By a value that only departing launches have, where there is one, and else by name.
    QString departures(const FactorSet& needed) const {
        const auto usual = std::ssize(m_grouped.groups.front().launches);
        std::map<const Factor*, QStringList> values;
        QStringList names;
        for (qsizetype i = usual; i < std::ssize(m_seen); ++i) {
            const auto telling = std::ranges::find_if(needed, [&](const Factor* factor) {
                return !factor->values.first(usual).contains(factor->values.at(i));
            });
            if (telling == needed.end())
                names << m_seen.at(i).launch->name;
            else if (const QString& value = (*telling)->values.at(i); !values[*telling].contains(value))
                values[*telling] << value;
        }
        QStringList parts;
        for (const auto& [factor, own] : values) {
            QStringList texts{factor->valueText(own.first())};
            for (const QString& value : own.mid(1))
                texts << Factor::shortValue(value);
            parts << texts.join(" or ");
        }
        return listedBriefly(parts + names);
    }

    QString repeatText() const {
        for (const Observation& one : m_seen) {
            const auto isTwin = [&](const Observation& other) {
                return other.launch->name == one.launch->repeatOf && other.group == one.group;
            };
            if (std::ranges::any_of(m_seen, isTwin))
                return "A repeat of " + one.launch->repeatOf +
                       " gave the same bits, which speaks against noise from run to run.";
        }
        return "No setting was repeated, so noise from run to run is not ruled out.";
    }

    const DigestGroups& m_grouped;
    std::vector<Observation> m_seen; ///< group by group
    std::vector<Factor> m_factors;   ///< variables first
};

} // namespace

int DigestGroups::indexOf(const ParityLaunch& launch) const {
    const auto found = std::ranges::find_if(
        groups, [&](const DigestGroup& group) { return std::ranges::count(group.launches, &launch) > 0; });
    return found == groups.end() ? -1 : static_cast<int>(found - groups.begin());
}

DigestGroups groupByDigest(const ParitySweep& sweep, const ParityPoint& point) {
    DigestGroups found{static_cast<int>(std::ranges::max_element(point.digestsPerRank) - point.digestsPerRank.begin())};
    for (const ParityLaunch& launch : sweep.launches) {
        const auto file = launch.ranks.find(found.rank);
        const QString digest = file == launch.ranks.end() ? QString() : file->second.digests.value(point.name);
        if (digest.isEmpty())
            continue;
        const auto group = std::ranges::find(found.groups, digest, &DigestGroup::digest);
        (group == found.groups.end() ? found.groups.emplace_back(DigestGroup{{}, digest}) : *group)
            .launches.push_back(&launch);
    }
    std::ranges::stable_sort(found.groups, std::greater(),
                             [](const DigestGroup& group) { return group.launches.size(); });
    constexpr int letters = 26;
    for (int i = 0; DigestGroup& group : found.groups) {
        group.label = QChar('A' + i % letters) + (i < letters ? QString() : QString::number(i / letters + 1));
        ++i;
    }
    return found;
}

QMap<QString, QString> circumstancesOf(const RankFile& file) {
    QMap<QString, QString> all = file.provenance.environment;
    all.insert({{"commit", file.provenance.commits.join(", ")},
                {"binary", file.provenance.binary},
                {"provider", file.provenance.provider},
                {"token count", file.tokens > 0 ? QString::number(file.tokens) : QString()}});
    return all;
}

Attribution attribute(const DigestGroups& grouped) {
    return grouped.groups.size() < 2 ? Attribution() : Attributor(grouped).result();
}

} // namespace nightjar
