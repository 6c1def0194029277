"use strict";
const page = JSON.parse(document.getElementById("data").textContent);
const details = new Map(JSON.parse(document.getElementById("details").textContent));
const panel = document.getElementById("chosen");
const columns = page.words.data;

function sentences(group, i) {
  const lines = group.uses.slice(0, group.shown).map(([left, word, right, source]) => {
    const gap = /^[.,;:!?)’'”]/.test(right) ? "" : " ";
    return element("p", {}, `${left} `, element("mark", {}, word), gap + right, element("cite", {}, source));
  });
  const side = element("div", {}, element("h3", {}, group.name), ...lines);
  side.style.setProperty("--colour", COLOURS[i]);
  return side;
}

function choose(i) {
  const word = columns.word[i];
  const detail = details.get(word);
  const note = (text) => text && panel.append(element("p", { className: "note" }, text));
  markRow(i);
  startPlotly();
  panel.querySelectorAll(".plot").forEach((plot) => Plotly.purge(plot));
  panel.replaceChildren(element("h2", {}, word));
  note(columns.note?.[i]);
  const intervals = page.intervals.map(({ label, columns: names }) => {
    const [value, low, high] = names.map((name) => columns[name][i]);
    return { label, value, low, high };
  }).filter(({ value }) => value !== null);
  if (intervals.length) drawFigure(panel, intervalFigure(word, intervals));
  if (!detail) return note(page.no_detail);
  for (const [name, curve] of Object.entries(detail.curves ?? {})) {
    drawFigure(panel, curveFigure(word, page.captions[name], page.words.periods, curve));
  }
  const groups = detail.groups ?? [];
  if (groups.some((group) => group.uses.length)) {
    panel.append(element("div", { className: "sides" }, ...groups.map(sentences).filter((_, n) => groups[n].uses.length)));
    note(page.captions.sentences);
  }
  if (groups[0]?.x) drawFigure(panel, mapFigure(word, detail, page.captions.map));
}

function reveal(i) {
  if (i < 0) return;
  choose(i);
  const { top } = panel.getBoundingClientRect();
  if (top < -200 || top > innerHeight - 200) panel.scrollIntoView();
}

const markRow = drawTable(document.getElementById("words"), page.words, reveal);
const sections = page.figures.map(({ title }) => element("section", {}, element("h2", {}, title)));
document.getElementById("figures").append(...sections);
for (const table of page.tables) {
  drawTable(document.getElementById("tables").appendChild(element("section")), table);
}

function startPlotly() {
  if (!window.Plotly) document.head.append(element("script", { text: document.getElementById("library").text }));
}

// A tab in the background is never painted.
const painted = () => new Promise((resolve) => {
  requestAnimationFrame(() => setTimeout(resolve));
  setTimeout(resolve, 100);
});

// Plotly takes a second to start. So first the table is shown, then the word, then what lies below.
addEventListener("load", async () => {
  await painted();
  if (!panel.children.length && columns.word.length) choose(0);
  await painted();
  startPlotly();
  page.figures.forEach((figure, i) => drawFigure(sections[i], figure, (word) => reveal(columns.word.indexOf(word))));
  document.body.dataset.ready = "true";
});
