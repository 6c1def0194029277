"use strict";
// A figure's title and legend are inside its SVG, so what is saved stands alone.
const FONT = "Helvetica, Arial, sans-serif";
const INK = "#1f2328";
const MARGIN = 10;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font = "12px") {
  ruler.font = `${font} ${FONT}`;
  return ruler.measureText(text).width;
}

function shortened(text, width) {
  const letters = [...text].slice(0, 200);
  if (textWidth(text) <= width) return text;
  while (letters.length && textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

function wrapped(text, width, font) {
  const lines = [""];
  for (const part of text.match(/\S{1,24}\s*/gu) ?? []) {
    if (lines.at(-1) && textWidth((lines.at(-1) + part).trim(), font) > width) lines.push("");
    lines[lines.length - 1] += part;
  }
  return lines;
}

function write(svg, text, x, y) {
  return d3.select(svg).append("text").attr("x", x).attr("y", y).attr("text-anchor", "start").text(text);
}

// Plot.plot, under a title and a legend of [name, colour] pairs. `height` is without those.
function framed({ title, legend = [], width, height, x, y, marks, ...options }) {
  const lines = wrapped(title, width - 2 * MARGIN, "bold 14px");
  let [left, top] = [MARGIN, 18 * lines.length + 22];
  const keys = legend.map(([whole, colour]) => {
    const name = shortened(whole, width - 40);
    const size = textWidth(name) + 30;
    if (left > MARGIN && left + size > width) [left, top] = [MARGIN, top + 17];
    left += size;
    return { name, colour, left: left - size, top };
  });
  const marginTop = top + (keys.length ? 18 : 0);
  const axis = (own) => ({ labelAnchor: "center", labelArrow: "none", ...own });
  const svg = Plot.plot({
    width, height: height + marginTop, marginTop, marginLeft: 62, marginRight: 24, marginBottom: 42,
    style: { fontFamily: FONT, fontSize: "12px", color: INK }, ariaLabel: title,
    color: { type: "identity" }, x: axis({ labelOffset: (options.marginBottom ?? 42) - 6, ...x }), y: axis(y), ...options,
    marks: marks.flat(Infinity).filter(Boolean),
  });
  const root = d3.select(svg).attr("role", "img");
  // Beside long names of rows, the title of a short axis would run off the figure.
  const over = (svg.scale("x").range[0] + svg.scale("x").range[1] + textWidth(x.label)) / 2 - width + MARGIN;
  if (over > 0) root.select("[aria-label='x-axis label'] text").attr("x", -over);
  root.insert("rect", ":first-child").attr("width", "100%").attr("height", "100%").attr("fill", "white");
  lines.forEach((line, n) => write(svg, line, MARGIN, 18 * (n + 1)).attr("font-size", 14).attr("font-weight", "bold"));
  for (const key of keys) {
    root.append("rect").attr("x", key.left).attr("y", key.top - 10).attr("width", 11).attr("height", 11).attr("fill", key.colour);
    write(svg, key.name, key.left + 15, key.top);
  }
  return svg;
}

// Names as many of `named` as can be, each beside its dot and clear of all dots and other names.
function nameDots(svg, dots, named) {
  const [x, y] = ["x", "y"].map((axis) => svg.scale(axis));
  const taken = dots.map((dot) => [x.apply(dot.x) - 4.5, y.apply(dot.y) - 4.5, 9, 9]);
  const apart = (a, b) => a[0] > b[0] + b[2] || b[0] > a[0] + a[2] || a[1] > b[1] + b[3] || b[1] > a[1] + a[3];
  const inside = ([left, top, width, height]) => left > x.range[0] && left + width < x.range[1] + 22 && top > y.range[1] - 12 && top + height < y.range[0];
  for (const dot of named) {
    const [width, height] = [textWidth(dot.word, "11px"), 13];
    const box = [[6, -height / 2], [-width - 6, -height / 2], [-width / 2, -height - 5], [-width / 2, 5]]
      .map(([right, down]) => [x.apply(dot.x) + right, y.apply(dot.y) + down, width, height])
      .find((place) => inside(place) && taken.every((other) => apart(place, other)));
    if (!box) continue;
    taken.push(box);
    write(svg, dot.word, box[0], box[1] + 10).attr("font-size", 11).attr("class", "name");
  }
}

function svgBlob(svg) {
  const copy = svg.cloneNode(true);
  copy.querySelectorAll("[aria-label=tip]").forEach((tip) => tip.remove());
  // XML has no way to write most control characters.
  const text = new XMLSerializer().serializeToString(copy).replace(/[\0-\b\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  return new Blob([text], { type: "image/svg+xml" });
}

async function pngBlob(svg) {
  const image = element("img", { src: URL.createObjectURL(svgBlob(svg)) });
  await image.decode();
  const canvas = element("canvas", { width: 3 * svg.width.baseVal.value, height: 3 * svg.height.baseVal.value });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

function drawFigure(parent, figure, onWord) {
  const node = parent.appendChild(element("figure"));
  const svg = CHARTS[figure.kind]({ ...figure, width: Math.max(node.clientWidth, 320) });
  const save = (format, make) => element("button", {
    title: `Save this figure as ${format}`,
    onclick: async () => download(await make(svg), figure.title, format.toLowerCase()),
  }, format);
  const caption = [figure.caption, svg.remark].filter(Boolean).join(" ");
  node.append(svg, element("figcaption", { className: "bar" }, element("span", { className: "note" }, caption), save("SVG", svgBlob), save("PNG", pngBlob)));
  if (!onWord) return;
  // Plot would pin its tip at a press, and so miss the next click. `value` is the point at the tip.
  node.addEventListener("pointerdown", (event) => event.stopPropagation(), true);
  svg.addEventListener("input", () => { svg.style.cursor = known(svg.value?.word) ? "pointer" : ""; });
  svg.addEventListener("click", () => known(svg.value?.word) && onWord(svg.value.word));
}
