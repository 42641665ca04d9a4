#include "views/theme/theme.h"

#include <QApplication>
#include <QDir>
#include <QFontDatabase>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>
#include <QSvgRenderer>

#include <array>
#include <cmath>

namespace nightjar::theme {
namespace {

/// Fusion outlines a check box by darkening the window colour, which vanishes on a dark window, and lightens
/// a tab's page until muted text is lost on it.
class OutlinedFusion : public QProxyStyle {
public:
    OutlinedFusion() : QProxyStyle("Fusion") {}

    /// A combo box drops down a list that scrolls, rather than one as tall as the screen.
    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* data) const override {
        return hint == SH_ComboBox_Popup ? 0 : QProxyStyle::styleHint(hint, option, widget, data);
    }

    /// Qt cuts a combo box's text off without a sign, so that "torch 2.13" would read as "torch 2.1".
    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
        const auto* box = qstyleoption_cast<const QStyleOptionComboBox*>(option);
        if (element != CE_ComboBoxLabel || box == nullptr)
            return QProxyStyle::drawControl(element, option, painter, widget);
        const int icon = box->currentIcon.isNull() ? 0 : box->iconSize.width() + 4;
        const int room = subControlRect(CC_ComboBox, box, SC_ComboBoxEditField, widget).width() - icon;
        QStyleOptionComboBox elided = *box;
        elided.currentText = box->fontMetrics.elidedText(box->currentText, Qt::ElideRight, room);
        QProxyStyle::drawControl(element, &elided, painter, widget);
    }

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (element == PE_FrameTabWidget && isDark())
            painter->fillRect(option->rect.adjusted(1, 1, -1, -1), option->palette.window());
        if (element != PE_IndicatorCheckBox || !isDark())
            return;
        painter->save();
        painter->setPen(ink(0.5));
        painter->setBrush(Qt::NoBrush);
        painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
        painter->restore();
    }
};

QPalette makePalette(bool dark) {
    const auto pick = [dark](QRgb onLight, QRgb onDark) { return QColor(dark ? onDark : onLight); };
    const QColor text = pick(0x1f2328, 0xe3e6ea);
    QPalette palette(pick(0xf6f7f9, 0x353a42), pick(0xf1f2f5, 0x272b31));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, pick(0x989ea6, 0x767c85));
    }
    palette.setColor(QPalette::Base, pick(0xffffff, 0x1c1f24));
    palette.setColor(QPalette::AlternateBase, pick(0xf7f8fa, 0x22262b));
    palette.setColor(QPalette::ToolTipBase, pick(0xffffff, 0x353a42));
    palette.setColor(QPalette::PlaceholderText, pick(0x656d76, 0x9aa1aa));
    palette.setColor(QPalette::Highlight, pick(0x0072b2, 0x2f6f9a));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, pick(0x00629b, 0x6cbdf0));
    return palette;
}

/// A server may have no font at all, so the tarball brings one.
void fallBackOnBundledFonts() {
    const QFileInfoList files = QDir(QApplication::applicationDirPath() + "/fonts").entryInfoList(QDir::Files);
    // Qt lists generic families even then, but their size is unknown.
    if (files.isEmpty() || QFontInfo(QApplication::font()).pointSizeF() > 0)
        return;
    for (const QFileInfo& file : files)
        QFontDatabase::addApplicationFont(file.filePath());
    QApplication::setFont(QFont("DejaVu Sans", QApplication::font().pointSize()));
}

QPixmap renderedSvg(const QString& name) {
    constexpr int pixels = 96;
    QPixmap pixmap(pixels, pixels);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    QSvgRenderer(":/icons/" + name + ".svg").render(&painter);
    return pixmap;
}

} // namespace

void apply(Scheme scheme) {
    // Qt 6.4 cannot be asked for the system's scheme; the palette that it started with tells.
    static const bool systemIsDark = isDark();
    fallBackOnBundledFonts();
    QApplication::setStyle(new OutlinedFusion);
    QApplication::setPalette(makePalette(scheme == Scheme::System ? systemIsDark : scheme == Scheme::Dark));
}

bool isDark() {
    const QPalette palette = QApplication::palette();
    return palette.color(QPalette::Window).lightness() < palette.color(QPalette::WindowText).lightness();
}

QColor accent() {
    return isDark() ? QColor(0x56b4e9) : QColor(0x0072b2);
}

QColor alarm() {
    return isDark() ? QColor(0xf08a3c) : QColor(0xd55e00);
}

QColor caution() {
    return isDark() ? QColor(0xe6c34a) : QColor(0x9a6b00);
}

QColor muted() {
    return ink(0.68);
}

QColor ink(double strength) {
    const QColor background = QApplication::palette().color(QPalette::Base);
    const QColor text = QApplication::palette().color(QPalette::Text);
    const auto mix = [&](float from, float to) { return std::lerp(from, to, static_cast<float>(strength)); };
    return QColor::fromRgbF(mix(background.redF(), text.redF()), mix(background.greenF(), text.greenF()),
                            mix(background.blueF(), text.blueF()));
}

QColor withAlpha(QColor colour, double alpha) {
    colour.setAlphaF(static_cast<float>(alpha));
    return colour;
}

QColor seriesColour(int index) {
    // Okabe and Ito's palette, without its vermilion and, on white, its yellow.
    static constexpr std::array<QRgb, seriesColourCount> onLight{0x0072b2, 0x009e73, 0xcc79a7,
                                                                 0xe69f00, 0x56b4e9, 0x3b3f45};
    static constexpr std::array<QRgb, seriesColourCount> onDark{0x56b4e9, 0x2fc79b, 0xdd8fbb,
                                                                0xf0e442, 0x8f9bff, 0xd5d8dc};
    return (isDark() ? onDark : onLight).at(index % seriesColourCount);
}

QFont scaledFont(double factor, QFont::Weight weight) {
    QFont font = QApplication::font();
    font.setPointSizeF(QFontInfo(font).pointSizeF() * factor);
    font.setWeight(weight);
    return font;
}

QIcon lineIcon(const QString& name) {
    QPixmap pixmap = renderedSvg(name);
    QPainter painter(&pixmap);
    painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
    painter.fillRect(pixmap.rect(), ink(0.85));
    painter.end();
    return pixmap;
}

QIcon applicationIcon() {
    return renderedSvg("nightjar");
}

} // namespace nightjar::theme
