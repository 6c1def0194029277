"use strict";
// Corpus text reaches the page as text nodes only, and reaches Plotly escaped.
const COLOURS = ["#0072B2", "#D55E00", "#009E73"];

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function escaped(text) {
  return text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
}

function drawFigure(parent, { title, caption, traces, layout }, onWord) {
  const plot = element("div", { className: "plot" });
  const save = (format) => element("button", {
    title: `Save this figure as ${format.toUpperCase()}`,
    onclick: () => Plotly.downloadImage(plot, {
      format, width: 900, height: Math.max(layout.height || 560, 200), scale: format === "png" ? 3 : 1,
      filename: title.replace(/[^\p{L}\p{N}]+/gu, "-"),
    }),
  }, format.toUpperCase());
  const bar = element("div", { className: "bar" }, element("figcaption", {}, caption || ""), save("svg"), save("png"));
  parent.append(element("figure", {}, plot, bar));
  const axis = (own) => ({ automargin: true, exponentformat: "none", gridcolor: "#eaeef2", zerolinecolor: "#aeb6bf", ...own });
  Plotly.newPlot(plot, traces, {
    height: 420, margin: { l: 10, r: 30, t: 20, b: 10 }, hovermode: "closest",
    font: { family: "Helvetica, Arial, sans-serif", size: 12 },
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    hoverlabel: { align: "left" },
    ...layout, xaxis: axis(layout.xaxis), yaxis: axis(layout.yaxis),
  }, { displayModeBar: false, responsive: true });
  plot.on("plotly_click", ({ points: [point] }) => onWord && point.customdata && onWord(point.customdata));
}

function intervalFigure(word, rows) {
  const traces = rows.map(({ label, value, low, high }) => ({
    type: "scatter", mode: "markers", x: [value], y: [label], hoverinfo: "x", marker: { color: "#1f2328", size: 9 },
    error_x: low === null ? undefined : { symmetric: false, array: [high - value], arrayminus: [value - low], width: 5 },
  }));
  const caption = rows.map(({ label, value, low, high }) =>
    `${label} ${value}` + (low === null ? ", without an interval" : ` (95% interval ${low} to ${high})`)).join("; ");
  const layout = {
    height: 50 + 28 * rows.length, showlegend: false, margin: { l: 10, r: 20, t: 5, b: 25 },
    xaxis: { rangemode: "tozero" }, yaxis: { type: "category", autorange: "reversed" },
  };
  return { title: `${word} interval`, caption, traces, layout };
}

function hoverText([left, word, right]) {
  const wrapped = (text) => escaped(text).replace(/(.{40,55}) /g, "$1<br>");
  return `${wrapped(left)} <b>${escaped(word)}</b><br>${wrapped(right)}`;
}

function mapFigure(word, { groups, radius }, caption) {
  const traces = groups.map((group, i) => ({
    type: "scatter", mode: "markers", name: escaped(group.name), x: group.x, y: group.y,
    text: group.x.map((_, n) => group.uses[n] ? hoverText(group.uses[n]) : escaped(group.name)), hoverinfo: "text",
    marker: { color: COLOURS[i], size: 8, opacity: 0.75, symbol: i ? "triangle-up" : "circle" },
  }));
  const shapes = radius ? [{ type: "circle", x0: -radius, y0: -radius, x1: radius, y1: radius, line: { color: "#57606a", width: 1.5 } }] : [];
  const bare = { showticklabels: false, zeroline: false };
  const layout = { height: 320, shapes, showlegend: true, xaxis: bare, yaxis: { ...bare, scaleanchor: radius ? "x" : undefined } };
  return { title: `${word} uses`, caption, traces, layout };
}

function curveFigure(word, label, periods, [middle, low, high]) {
  const known = periods.map((_, i) => i).filter((i) => low[i] !== null && high[i] !== null);
  const back = [...known].reverse();
  const traces = [
    {
      type: "scatter", mode: "none", fill: "toself", fillcolor: COLOURS[0] + "2A", hoverinfo: "skip",
      x: [...known, ...back].map((i) => periods[i]), y: [...known.map((i) => high[i]), ...back.map((i) => low[i])],
    },
    { type: "scatter", mode: "lines+markers", x: periods, y: middle, hoverinfo: "x+y", line: { color: COLOURS[0] } },
  ];
  const xaxis = { type: "category", categoryorder: "array", categoryarray: periods };
  return { title: `${word} ${label}`, caption: `${label}, with its 95% band.`, traces, layout: { height: 190, showlegend: false, xaxis } };
}
