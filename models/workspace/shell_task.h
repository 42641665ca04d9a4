#pragma once

#include "models/core/error.h"
#include "models/core/wording.h"
#include "models/experiments/bisection/shell.h"

#include <QThread>

namespace nightjar {

/// Work that waits for programs, such as a question to a package index, kept off the window's thread. It stops with
/// this object, and then reports nothing.
class ShellTask : public QObject {
public:
    /// What `work` returns is called on this object's thread. So is `onError`, with a sentence.
    ShellTask(std::function<std::function<void()>(Shell&)> work, std::function<void(const QString&)> onError)
        : m_thread(QThread::create([this, work = std::move(work), onError = std::move(onError)] {
              Shell shell(&m_stop);
              try {
                  QMetaObject::invokeMethod(this, work(shell));
              } catch (const Stopped&) { // NOLINT(bugprone-empty-catch): nobody is left to tell
              } catch (const Error& error) {
                  const QString sentence = capitalised(shell.secrets().hide(error.message()));
                  QMetaObject::invokeMethod(
                      this, [onError, sentence] { onError(sentence.endsWith('.') ? sentence : sentence + '.'); });
              }
          })) {
        m_thread->start();
    }
    ~ShellTask() override {
        m_stop = true;
        m_thread->wait();
    }

private:
    std::atomic<bool> m_stop = false;
    std::unique_ptr<QThread> m_thread;
};

} // namespace nightjar
