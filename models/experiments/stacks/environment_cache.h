#pragma once

#include "models/experiments/stacks/uv.h"

#include <QFile>
#include <QTemporaryDir>

#include <memory>

// The Python environments that experiments have built. They are shared by all of a user's databases and processes.
namespace nightjar {

struct CachedEnvironment {
    QString id{};
    QString folder{};
    QString title{};
    QStringList packages{}; ///< "name==version"
    qint64 bytes = 0;
    Timestamp lastUsed{};
};

/// Last used first.
std::vector<CachedEnvironment> cachedEnvironments();
/// Throws InputError if there is none such, and EnvironmentError while an experiment uses it.
void removeEnvironment(const QString& id);

inline constexpr double bytesPerGigabyte = 1e9;
double environmentCapGigabytes();
/// Removes those that were used longest ago, until the rest fit.
void setEnvironmentCap(double gigabytes);

/// "3.2 GB"
QString sizeText(qint64 bytes);

struct EnvironmentSpec {
    QString title{};
    Requirements requirements{};
    QString sourcePackage{}; ///< its source is kept too, in the folder "source"
};

/// Nothing removes the environment for as long as this lives.
struct LeasedEnvironment : CachedEnvironment {
    std::shared_ptr<QFile> lock{};
};

/// Builds what one experiment needs. Its downloads are shared by those builds, and go with it, so that the cap covers
/// all that stays. Throws as Uv does.
class EnvironmentBuilder {
public:
    explicit EnvironmentBuilder(Shell& shell);
    ~EnvironmentBuilder();
    Q_DISABLE_COPY_MOVE(EnvironmentBuilder)

    const Uv& uv() const { return m_uv; }
    bool has(const EnvironmentSpec& spec) const;
    LeasedEnvironment obtain(const EnvironmentSpec& spec, Shell& shell) const;
    /// Outside the cache, for an environment that will be changed.
    QStringList buildAt(const EnvironmentSpec& spec, const QString& folder, Shell& shell) const;

private:
    QString folderOf(const EnvironmentSpec& spec) const;

    std::shared_ptr<QFile> m_lock;
    QTemporaryDir m_folder;
    Uv m_uv;
};

} // namespace nightjar
