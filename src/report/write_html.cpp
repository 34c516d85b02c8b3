// One page with no scripts and no other files.
#include "report/report.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace swell {
namespace {

constexpr size_t plot_columns = 500;
constexpr unsigned plot_height = 100;

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>swell report</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 80rem; margin: 1.5rem auto; padding: 0 1rem }
h1 { font-size: 1.3rem } h2 { font-size: 1.1rem; overflow-wrap: anywhere; margin: 1.5rem 0 .5rem }
th { text-align: left; font-weight: 500; color: #566; padding-right: 1.5rem; white-space: nowrap }
table { border-collapse: collapse }
svg { display: block; width: 100%; height: 9rem; border: 1px solid #ccd; margin: .4rem 0 .8rem }
svg * { vector-effect: non-scaling-stroke } svg a rect { fill: transparent } svg a:hover rect { fill: #0003 }
polyline, line { fill: none; stroke-width: 1.5 } line { stroke-dasharray: 5 4 }
.key span { padding: 0 .4rem; margin-right: .3rem; white-space: nowrap }
.vector { stroke: #2463c9; color: #2463c9 } .scalar { stroke: #1a7f4b; color: #1a7f4b }
.divergent { background: #fdf3d0; fill: #fdf3d0 } .mode { background: #e8dffc; fill: #8a5cf0 }
.spill { background: #fbd5d2; fill: #d93025 } .reload { background: #ffe3c4; fill: #ee8a1c }
.listing { max-height: 70vh; overflow: auto; border: 1px solid #ccd }
.listing table { width: 100%; font: 12px/1.4 ui-monospace, monospace; white-space: pre }
.listing th { position: sticky; top: 0; background: #eef1f5; padding: .2rem .5rem } .listing td { padding: 0 .5rem }
.listing :target { outline: 2px solid #1c2430; scroll-margin-top: 5rem }
.bar { min-width: 7rem; background: linear-gradient(90deg, #2463c940 var(--w), transparent 0) }
.bar + .bar { background: linear-gradient(90deg, #1a7f4b40 var(--w), transparent 0) }
</style>
)";

struct MarkStyle {
    uint8_t mark;
    const char* css_class;
    const char* label;
};

// Of a line's marks, the first here gives it its colour.
constexpr MarkStyle mark_styles[] = {
    {mark::spill, "spill", "spill"},
    {mark::reload, "reload", "reload"},
    {mark::whole_wave, "mode", "whole wave"},
    {mark::whole_quad, "mode", "whole quad"},
    {mark::divergent, "divergent", "divergent"},
};

class FunctionPage {
public:
    FunctionPage(llvm::raw_ostream& out, const FunctionReport& function, size_t number)
        : out(out), function(function), number(number),
          lines_per_column((function.assembly.size() + plot_columns) / plot_columns) {
        for (const Peak* peak : {&function.scalar_peak, &function.vector_peak})
            scale = std::max({scale, peak->registers, shows_budget(*peak) ? peak->budget : 0});
        scale += scale / 8;
    }

    void write(const Report& report) {
        out << "<section><h2>" << (function.is_entry_point ? "Kernel " : "Function ");
        write_escaped(function.name);
        out << "</h2><table>\n";
        for (const Fact& fact : summarise(report, function)) {
            out << "<tr><th>" << fact.label << "<td>";
            write_escaped(fact.value);
        }
        out << "</table>\n<p class=key>Live values along the code: <span class=vector>&#9473; vector</span>"
               "<span class=scalar>&#9473; scalar</span><span>&#9476; budget</span>";
        for (const MarkStyle& style : mark_styles)
            out << "<span class=" << style.css_class << '>' << style.label << "</span>";
        write_plot();
        write_listing();
        out << "</section>\n";
    }

private:
    // A column of the plot: the worst of some neighbouring lines.
    struct Column {
        Demand demand;
        uint8_t marks = 0;
    };

    // A budget far above the demand would only flatten the plot.
    static bool shows_budget(const Peak& peak) { return peak.budget <= 2 * peak.registers; }

    void write_escaped(llvm::StringRef text) { llvm::printHTMLEscaped(text, out); }
    unsigned percent(uint32_t registers) const { return registers * 100 / scale; }
    unsigned height_of(uint32_t registers) const { return plot_height - registers * plot_height / scale; }

    std::vector<Column> columns() const {
        std::vector<Column> all((function.assembly.size() + lines_per_column - 1) / lines_per_column);
        for (size_t i = 0; i < function.assembly.size(); ++i) {
            const AssemblyLine& line = function.assembly[i];
            Column& column = all[i / lines_per_column];
            column.demand = {std::max(column.demand.scalar, line.demand.scalar),
                             std::max(column.demand.vector, line.demand.vector)};
            column.marks |= line.marks;
        }
        return all;
    }

    void write_curve(const std::vector<Column>& all, const char* css_class, uint32_t Demand::* file, const Peak& peak) {
        out << "<polyline class=" << css_class << " points=\"";
        for (size_t x = 0; x < all.size(); ++x) {
            const unsigned y = height_of(all[x].demand.*file);
            out << x << ',' << y << ' ' << x + 1 << ',' << y << ' ';
        }
        out << "\"/>";
        if (shows_budget(peak))
            out << "<line class=" << css_class << " x2=" << all.size() << " y1=" << height_of(peak.budget) << " y2=\""
                << height_of(peak.budget) << "\"/>";
    }

    // Divergence is a band behind the curves; the other marks are ticks in rows beneath them.
    void write_marks(const Column& column, size_t x) {
        constexpr unsigned tick_height = 6;
        for (unsigned row = std::size(mark_styles); row-- > 0;) {
            const MarkStyle& style = mark_styles[row];
            if ((column.marks & style.mark) == 0) continue;
            const bool is_band = style.mark == mark::divergent;
            out << "<rect class=" << style.css_class << " x=" << x
                << " width=1 y=" << (is_band ? 0 : plot_height + std::min(row, 2U) * tick_height) << " height=\""
                << (is_band ? plot_height : tick_height) << "\"/>";
        }
    }

    void write_plot() {
        const std::vector<Column> all = columns();
        out << "<svg role=img aria-label=\"Live values along the code\" preserveAspectRatio=none "
               "shape-rendering=crispEdges viewBox=\"0 0 "
            << all.size() << " 118\">";
        for (size_t x = 0; x < all.size(); ++x) write_marks(all[x], x);
        write_curve(all, "scalar", &Demand::scalar, function.scalar_peak);
        write_curve(all, "vector", &Demand::vector, function.vector_peak);
        for (size_t x = 0; x < all.size(); ++x)
            out << "<a href=#f" << number << 'c' << x << " tabindex=-1><rect x=" << x << " width=1 height=118><title>"
                << all[x].demand.vector << " vector, " << all[x].demand.scalar << " scalar</title></rect></a>";
        out << "</svg>\n";
    }

    void write_line(size_t index) {
        const AssemblyLine& line = function.assembly[index];
        const auto applies = [&](const MarkStyle& style) { return (line.marks & style.mark) != 0; };
        out << "<tr";
        if (index % lines_per_column == 0) out << " id=f" << number << 'c' << index / lines_per_column;
        if (line.marks != 0) out << " class=" << std::ranges::find_if(mark_styles, applies)->css_class;
        out << "><td>" << llvm::utohexstr(line.offset_bytes, true);
        for (uint32_t registers : {line.demand.vector, line.demand.scalar})
            out << "<td class=bar style=--w:" << percent(registers) << "%>" << registers;
        out << "<td>";
        write_escaped(line.text);
        out << "<td>";
        llvm::ListSeparator separator;
        for (const MarkStyle& style : mark_styles)
            if (applies(style)) out << separator << style.label;
        out << "<td>";
        write_escaped(line.source.text());
    }

    void write_listing() {
        out << "<div class=listing><table><tr><th>offset<th>vector<th>scalar<th>instruction<th>note<th>source";
        for (size_t index = 0; index < function.assembly.size(); ++index) write_line(index);
        out << "</table></div>\n";
    }

    llvm::raw_ostream& out;
    const FunctionReport& function;
    size_t number;
    size_t lines_per_column;
    uint32_t scale = 8; // the registers that the plot's height stands for
};

} // namespace

std::string write_html(const Report& report) {
    std::string text;
    llvm::raw_string_ostream out(text);
    out << head << "<h1>swell report: " << report.chip << ", wave" << report.wave_size << "</h1>\n";
    for (size_t number = 0; number < report.functions.size(); ++number)
        FunctionPage(out, report.functions[number], number).write(report);
    out << "</html>\n";
    return text;
}

} // namespace swell
