#include "models/ingest/sources.h"

#include "models/core/build.h"
#include "models/core/error.h"
#include "models/core/secrets.h"
#include "models/ingest/importer.h"
#include "models/ingest/result_import.h"
#include "models/ingest/team/triage_exchange.h"
#include "models/store/source_secrets.h"
#include "models/store/store_writer.h"

#include <QDir>
#include <QMessageAuthenticationCode>
#include <QSettings>
#include <QUuid>

#include <algorithm>

namespace nightjar {
namespace {

constexpr const char* consentKeySetting = "sources/consentKey";

QString consentFor(const Source& source, const QString& key) {
    const QByteArray message =
        QStringList{wholeLocation(source.location), source.tokenVariable, source.project}.join('\n').toUtf8();
    return QMessageAuthenticationCode::hash(message, key.toUtf8(), QCryptographicHash::Sha256).toHex();
}

QString storedLocation(const QString& location) {
    return isUrl(location) ? location : QDir::cleanPath(QFileInfo(location).absoluteFilePath());
}

/// A sweep is judged as a whole, so its files are read again whenever any file is.
void dropUnchanged(std::vector<InputFile>& files, const SeenFiles& seen) {
    const auto isUnchanged = [&](const InputFile& file) {
        const auto known = seen.constFind(file.path);
        return known != seen.constEnd() && known->bytes == file.bytes && known->modified == file.modified;
    };
    const bool anyChanged = !std::ranges::all_of(files, isUnchanged);
    std::erase_if(files, [&](const InputFile& file) {
        return isUnchanged(file) && !(anyChanged && seen.value(file.path).isOfSweep);
    });
}

SyncResult syncSource(const QString& databasePath, Source source, const SyncOptions& options) {
    SyncResult result;
    ImportReport& report = result.report;
    const bool isWeb = isUrl(source.location);
    const QString shown = isWeb ? shownUrl(source.location) : source.location;
    if (!isOwnSource(source)) {
        report.rejected.push_back({shown, "another user or machine added this source; add it again to allow it here"});
        return result;
    }
    InputListing listing;
    std::optional<Download> fetched;
    if (isWeb) {
        fetched = download(wholeLocation(source.location), {source.tokenVariable, options.timeoutSeconds},
                           source.validators, options.observer, report);
        if (fetched)
            listing.files.push_back(fetched->file);
    } else {
        listing = listInputFiles({source.location}, report,
                                 [&](const QString& folder) { announceProgress(options.observer, {folder}); });
        report.wasUnreachable = !QFileInfo::exists(source.location);
        result.folders = listing.folders;
        dropUnchanged(listing.files, loadSeenFiles(databasePath, source.id));
    }
    StoreWriter::transact(databasePath, [&](StoreWriter& writer) {
        const SeenFiles read =
            ListingImport{shown, source.project, !isWeb, options.observer, source.options}.run(listing, writer, report);
        // An answer with a fault is asked for again, so that the fault goes on being reported.
        if (fetched)
            source.validators = report.rejected.empty() ? fetched->validators : Validators();
        const FileRemark fault = report.rejected.empty() ? FileRemark{shown, {}} : report.rejected.front();
        source.problem = (fault.path == shown ? QString() : fault.path + ": ") + withoutSecrets(fault.reason);
        storeCheck(writer.database(), source, isWeb ? SeenFiles() : read);
    });
    return result;
}

} // namespace

Source addSource(const QString& databasePath, Source source) {
    source.project = checkedProject(source.project);
    source.location = wholeLocation(source.location);
    if (isUrl(source.location) && source.location.contains("[hidden"))
        throw InputError("a part of this URL is hidden, and is not known here; give the whole URL");
    if (isUrl(source.location))
        checkUrl(source.location, source.tokenVariable);
    else if (const QFileInfo info(source.location); !info.isDir() && !info.isFile())
        throw InputError("'" + withoutSecrets(source.location) + "' is no folder, file or http(s) URL");
    else if (!source.tokenVariable.isEmpty())
        throw InputError("a folder needs no token");
    source.location = keepSecretsOf(storedLocation(source.location));

    source.options = checkedOptions(source.options);

    QSettings settings;
    if (!settings.contains(consentKeySetting))
        settings.setValue(consentKeySetting, QUuid::createUuid().toString(QUuid::Id128));
    settings.sync();
    if (settings.status() != QSettings::NoError)
        throw EnvironmentError("cannot write " + settings.fileName() + ", which records that you added the source");
    source.consent = consentFor(source, settings.value(consentKeySetting).toString());
    storeSource(databasePath, source);
    stopSharing(databasePath, source);
    return source;
}

void removeSource(const QString& databasePath, const QString& location) {
    const QString named = storedLocation(location);
    bool existed = false;
    for (const Source& source : loadSources(databasePath)) {
        if (source.location == named || wholeLocation(source.location) == named) {
            existed = forgetSource(databasePath, source.location) || existed;
            stopSharing(databasePath, source);
        }
    }
    if (!existed)
        throw InputError("that is no source; 'nightjar source' lists them");
}

bool isOwnSource(const Source& source) {
    const QString key = QSettings().value(consentKeySetting).toString();
    return !key.isEmpty() && consentFor(source, key) == source.consent;
}

SyncResult syncSources(const QString& databasePath, const SyncOptions& options) {
    SyncResult all;
    try {
        for (const Source& source : loadSources(databasePath)) {
            if (options.foldersOnly && isUrl(source.location))
                continue;
            const SyncResult one = syncSource(databasePath, source, options);
            all.report.merge(one.report);
            all.folders << one.folders;
        }
        for (const FileRemark& fault : publishTriage(databasePath)) {
            if (std::ranges::count(all.report.rejected, fault.path, &FileRemark::path) == 0)
                all.report.rejected.push_back(fault);
            all.report.wasUnreachable = true;
        }
    } catch (const ImportCancelled&) {
        all.report.cancelled = true;
    }
    return all;
}

} // namespace nightjar
