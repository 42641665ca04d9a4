#pragma once

#include "models/ingest/import_report.h"
#include "models/store/source_store.h"

// Triage on its way to and from colleagues: by hand as a file, or through a shared folder. All throw nightjar::Error.
namespace nightjar {

/// What an ImportReport counts them as.
inline const QString triageRecordNoun = QStringLiteral("triage record");

/// Ours and all that we have of others, so that it may reach a third person through us.
QByteArray exportTriage(const QString& databasePath);
/// "ada.nightjar-triage.json"
QString suggestedTriageName();

/// By its beginning or, so that a damaged one is called so, by its name.
bool isTriageFile(const QString& path, const QString& head);
/// All of it, or nothing if it is damaged.
void importTriage(const QString& text, StoreWriter& writer, ImportReport& report);
/// A sentence on the colleagues' records that apply to nothing here yet. Empty if there are none.
QString waitingRecordsText(const QString& databasePath);

/// Adds the folder as a source that we also write to. Gives the path of our file in it.
QString addSharedFolder(const QString& databasePath, const Source& source);
void stopSharing(const QString& databasePath, const Source& source);
/// Empty unless this user has asked to share this database there.
QString sharedFileOf(const QString& databasePath, const Source& source);
/// False only if it shares with no folder. It does not open the database.
bool sharesTriage(const QString& databasePath);

/// Brings our file in each shared folder up to date. Gives the folders where that failed, and why.
std::vector<FileRemark> publishTriage(const QString& databasePath);

} // namespace nightjar
