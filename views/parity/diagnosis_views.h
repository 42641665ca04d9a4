#pragma once

#include "models/core/artifact.h"

#include <QWidget>

namespace nightjar {

/// Where in a tensor the differing elements lie.
class MismatchMapView : public QWidget {
    Q_OBJECT

public:
    explicit MismatchMapView(QWidget* parent = nullptr);
    void setDiagnosis(const Diagnosis& diagnosis);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    QRectF gridArea() const;
    QString cellText(int row, int column) const;

    MismatchMap m_map;
    std::array<double, 2> m_shape{};
    bool m_isDefect = false;
};

/// How far apart the differing elements are.
class UlpHistogramView : public QWidget {
    Q_OBJECT

public:
    explicit UlpHistogramView(QWidget* parent = nullptr);
    void setBins(std::vector<UlpBin> bins);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<UlpBin> m_bins;
};

} // namespace nightjar
