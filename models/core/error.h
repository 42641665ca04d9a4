#pragma once

#include <QString>

#include <stdexcept>

namespace nightjar {

/// A failure whose message is fit to show to the user as it stands.
class Error : public std::runtime_error {
public:
    explicit Error(const QString& message) : std::runtime_error(message.toStdString()) {}
    QString message() const { return QString::fromUtf8(what()); }
};

/// The user's file or argument is at fault.
class InputError : public Error {
public:
    using Error::Error;
};

/// The machine is at fault: no disk, no device, no runner.
class EnvironmentError : public Error {
public:
    using Error::Error;
};

} // namespace nightjar
