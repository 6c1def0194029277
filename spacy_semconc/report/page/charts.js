"use strict";
// Each chart takes a figure of figures.py, or one that the panel made, and gives its SVG.
// Paul Tol's muted scheme, which readers of any colour vision tell apart.
const PALETTE = ["#332288", "#DDCC77", "#44AA99", "#CC6677", "#88CCEE", "#117733", "#AA4499", "#999933", "#882255", "#888888"];
const SIDE_COLOURS = ["#A9B4C0", "#1F4E79"];
const colourOf = (n) => PALETTE[n % PALETTE.length];
const faint = { stroke: "#8c959f", strokeDasharray: "3,3" };
const percent = { domain: [0, 1], tickFormat: "%" };

function records(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, i) => Object.fromEntries(names.map((name) => [name, columns[name][i]])));
}

function tip(rows, channels, pointer = Plot.pointer) {
  return Plot.tip(rows, pointer({ maxRadius: 16, lineWidth: 30, ...channels }));
}

function numberAxis(axis) {
  const scales = { log: { type: "log", ticks: 4, tickFormat: ",~r", nice: false }, zero: { zero: true }, percent };
  return { label: axis.label, grid: true, inset: 8, type: "linear", ticks: 6, nice: true, ...scales[axis.scale] };
}

// Every period keeps its place. Of many, only as many are named as fit.
function periodAxis(periods, label, width) {
  const names = periods.map((name) => shortened(name, 90));
  const longest = d3.max(names, (name) => textWidth(name));
  const room = (width - 86) / periods.length;
  const slanted = longest + 6 > room;
  const step = slanted ? Math.ceil(18 / room) : 1;
  const marginBottom = slanted ? 46 + 0.72 * longest : 42;
  const domain = d3.range(periods.length);
  const ticks = domain.filter((n) => n % step === 0);
  return { marginBottom, x: { type: "point", padding: 0.5, label, domain, ticks, tickFormat: (n) => names[n], tickRotate: slanted ? -45 : 0 } };
}

// Where evenly spaced years skip some, as from 1820 to 1990: the periods that follow a hole.
function holes(periods) {
  const steps = d3.pairs(periods.map((name) => (/^\d+$/.test(name) ? Number(name) : NaN)), (a, b) => b - a);
  const least = Math.min(...steps);
  const regular = 2 * steps.filter((step) => step === least).length > steps.length;
  return d3.range(1, periods.length).filter((n) => regular && steps[n - 1] > least);
}

function sayHoles(periods) {
  const spans = holes(periods).map((n) => `${periods[n - 1]} and ${periods[n]}`);
  return spans.length ? `There is no text between ${spans.length > 3 ? "some periods" : spans.join(", nor between ")}.` : "";
}

function rowAxis(rows, label, width) {
  const names = rows.map((row) => shortened(row.label, 0.42 * width));
  const y = { type: "point", padding: 0.6, label, domain: d3.range(rows.length), tickFormat: (n) => names[n], tickSize: 0, grid: true };
  return { y, marginLeft: d3.max(names, (name) => textWidth(name)) + 34, height: 50 + 19 * rows.length };
}

const CHARTS = {
  scatter({ title, width, x, y, groups, named, diagonal }) {
    const dots = groups.flatMap(({ colour, points }) => records(points).map((point) => ({ ...point, colour })));
    const ends = d3.extent(dots, (dot) => dot.x);
    const svg = framed({
      title, width, height: 380, x: numberAxis(x), y: numberAxis(y),
      legend: groups.length > 1 ? groups.map(({ name, colour }) => [name, colour]) : [],
      marks: [
        diagonal && Plot.line(ends.map((end) => [end, end]), faint),
        Plot.dot(dots, { x: "x", y: "y", fill: "colour", fillOpacity: 0.75, r: dots.length > 300 ? 2.5 : 3.5 }),
        tip(dots, { x: "x", y: "y", title: "word" }),
      ],
    });
    const byWord = new Map(dots.map((dot) => [dot.word, dot]));
    nameDots(svg, dots, named.map((word) => byWord.get(word)).filter(Boolean));
    return svg;
  },

  // A row for each estimate. With `zero`, a dot is hollow if its interval includes zero.
  intervals({ title, width, x, y, rows: columns, zero, digits }) {
    const rows = records(columns).map((row, n) => ({ ...row, n }));
    const fill = (row) => (zero && row.low <= 0 && row.high >= 0 && known(row.low) ? "white" : SIDE_COLOURS[1]);
    return framed({
      title, width, ...rowAxis(rows, y.label, width), x: numberAxis(x),
      marks: [
        zero && Plot.ruleX([0], faint),
        Plot.ruleY(rows, { y: "n", x1: "low", x2: "high", stroke: SIDE_COLOURS[1], strokeWidth: 1.5 }),
        Plot.dot(rows, { y: "n", x: "value", fill, stroke: SIDE_COLOURS[1], r: 3.5 }),
        tip(rows, { y: "n", x: "value", title: (row) => `${row.label}: ${withInterval(row.value, row.low, row.high, digits)}` }, Plot.pointerY),
      ],
    });
  },

  // A row for each word, with a line from one value or period to another.
  spans({ title, width, x, y, rows: columns, periods, ends }) {
    const rows = records(columns).map((row, n) => ({ ...row, n }));
    const end = (name, n) => Plot.dot(rows, { y: "n", x: name, fill: SIDE_COLOURS[n], r: 4 });
    const both = rows.flatMap((row) => [row.start, row.end].map((at) => ({ ...row, at })));
    const axis = periods ? periodAxis(periods, x.label, 0.8 * width) : { x: numberAxis(x) };
    return framed({
      title, width, ...rowAxis(rows, y.label, width), ...axis, legend: d3.zip(ends, SIDE_COLOURS),
      marks: [
        Plot.ruleY(rows, { y: "n", x1: "start", x2: "end", stroke: SIDE_COLOURS[0], strokeWidth: 2 }),
        end("start", 0), end("end", 1), tip(both, { y: "n", x: "at", title: "label" }, Plot.pointerY),
      ],
    });
  },

  // Lines and bands break at a period without an estimate. Each point has its own bar as well,
  // since a lone one has no band. Several curves stand a little apart, and have no bands.
  curves({ title, width, x, y, periods, series, digits, height = 340 }) {
    const starts = holes(periods);
    const stretch = ({ n }) => d3.bisect(starts, n);
    const lines = series.map(({ name, word, curve: [values, low = [], high = []] }, i) => values.map((value, n) => ({
      name, word, n, at: n + 0.07 * (i - (series.length - 1) / 2), value, low: known(value) ? low[n] : null, high: known(value) ? high[n] : null,
      colour: series.length > 1 ? colourOf(i) : SIDE_COLOURS[1],
    })));
    const dots = lines.flat().filter((dot) => known(dot.value));
    const barred = dots.filter((dot) => known(dot.low));
    const axis = periodAxis(periods, x.label, width);
    const svg = framed({
      title, width, height: height + axis.marginBottom - 42, ...axis,
      x: { ...axis.x, type: "linear", domain: [-0.5, periods.length - 0.5] }, y: { ...numberAxis(y), ticks: 4 },
      legend: series.length > 1 ? lines.map(([{ name, colour }]) => [name, colour]) : [],
      marks: [
        lines.map((line) => [
          series.length === 1 && Plot.areaY(line, { x: "at", y1: "low", y2: "high", z: stretch, fill: line[0].colour, fillOpacity: 0.1 }),
          Plot.line(line, { x: "at", y: "value", z: stretch, stroke: line[0].colour }),
        ]),
        Plot.ruleX(barred, { x: "at", y1: "low", y2: "high", stroke: "colour", strokeOpacity: 0.5 }),
        Plot.dot(dots, { x: "at", y: "value", fill: "colour", r: 3 }),
        tip(dots, { x: "at", y: "value", title: (dot) => `${dot.name}, ${periods[dot.n]}: ${withInterval(dot.value, dot.low, dot.high, digits)}` }),
      ],
    });
    svg.remark = [
      barred.length && "Bars are 95% intervals.",
      barred.length && barred.length < dots.length && "A point without a bar has none.",
      !barred.length && series[0].curve.length > 1 && "No interval could be estimated.",
      dots.length < lines.flat().length && "A period without a point has no estimate.",
      sayHoles(periods),
    ].filter(Boolean).join(" ");
    return svg;
  },

  // For each sense, its name and then a bar for each of two corpora.
  bars({ title, width, sides, senses }) {
    const bars = senses.flatMap(({ shares: [share, low, high] }, i) => sides.map((_, side) => (
      { y: 3.3 * i + 1 + side, share: share[side], low: low[side], high: high[side], colour: SIDE_COLOURS[side] })));
    const svg = framed({
      title, width, height: 46 + 48 * senses.length, marginLeft: 18, marginRight: 130, legend: d3.zip(sides, SIDE_COLOURS),
      x: { ...percent, label: "share of the word's uses", ticks: width > 500 ? 5 : 2 }, y: { axis: null, domain: [3.3 * senses.length - 0.4, -0.5] },
      marks: [
        Plot.rect(bars, { x1: 0, x2: "share", y1: (bar) => bar.y - 0.43, y2: (bar) => bar.y + 0.43, fill: "colour" }),
        Plot.ruleY(bars, { y: "y", x1: "low", x2: "high", stroke: "#D55E00", strokeWidth: 1.5 }),
        Plot.text(bars, { y: "y", x: 1, text: (bar) => withInterval(bar.share, bar.low, bar.high, "%"), textAnchor: "start", dx: 8 }),
        Plot.text(senses, { x: 0, y: (_, i) => 3.3 * i - 0.1, text: ({ name }) => shortened(name, width - 40), textAnchor: "start" }),
      ],
    });
    svg.remark = bars.some((bar) => known(bar.low)) ? "Lines and brackets are 95% intervals." : "No interval could be estimated.";
    return svg;
  },

  stack({ title, width, x, periods, senses, counts, least }) {
    const parts = senses.flatMap(({ name, shares: [share, low, high] }, i) => periods.map((period, n) => (
      { n, share: share[n], colour: colourOf(i), text: `${name}\n${period}: ${withInterval(share[n], low[n], high[n], "%")}` })));
    const axis = periodAxis(periods, x.label, width);
    const counted = textWidth(formatted(d3.max(counts), 0), "10px") + 3 < (width - 86) / periods.length;
    const svg = framed({
      title, width, height: 184 + axis.marginBottom, ...axis, x: { ...axis.x, type: "band", padding: 0.1 },
      y: { ...percent, label: "share of the word's uses", ticks: 4, insetTop: 12 }, legend: senses.map(({ name }, i) => [name, colourOf(i)]),
      opacity: { type: "identity" },
      marks: [
        Plot.barY(parts.filter((part) => part.share), {
          x: "n", y: "share", fill: "colour", fillOpacity: ({ n }) => (counts[n] < least ? 0.45 : 1), title: "text", tip: true,
        }),
        counted && Plot.text(counts, { x: (_, n) => n, y: 1, dy: -7, fontSize: 10, text: (uses) => formatted(uses, 0) }),
      ],
    });
    svg.remark = `${counted ? "Above each bar is its number of uses." : ""} ${sayHoles(periods)}`;
    return svg;
  },

  histogram({ title, width, x, y, groups }) {
    const all = groups.flatMap(({ values, colour }) => values.map((value) => ({ value, colour })));
    return framed({
      title, width, height: 300, x: { label: x.label }, y: { label: y.label, grid: true, tickFormat: (n) => (n % 1 ? "" : n) },
      legend: groups.length > 1 ? groups.map(({ name, colour }) => [name, colour]) : [],
      marks: [Plot.rectY(all, Plot.binX({ y: "count" }, { x: "value", fill: "colour", thresholds: 24 }))],
    });
  },

  // Uses in a plane, and the circle within which they count.
  region({ title, width, groups, radius }) {
    const dots = groups.flatMap(({ name, x, y, uses }, i) => x.map((_, n) => (
      { x: x[n], y: y[n], colour: colourOf(3 * i), text: uses[n]?.slice(0, 3).join(" ") ?? name })));
    const circle = d3.range(73).map((n) => d3.pointRadial((n * Math.PI) / 36, radius));
    const reach = 1.05 * Math.max(radius, ...dots.flatMap((dot) => [Math.abs(dot.x), Math.abs(dot.y)]));
    const wide = (reach * (width - 86)) / 260;
    return framed({
      title, width, height: 302, legend: groups.map(({ name }, i) => [name, colourOf(3 * i)]),
      x: { label: "first axis of the learned plane", domain: [-wide, wide] }, y: { label: "second axis", domain: [-reach, reach], ticks: 4 },
      marks: [
        Plot.line(circle, { stroke: "#57606a" }),
        Plot.dot(dots, { x: "x", y: "y", fill: "colour", fillOpacity: 0.75, r: 3.5 }),
        tip(dots, { x: "x", y: "y", title: "text" }),
      ],
    });
  },
};
