"use strict";
const page = JSON.parse(document.getElementById("data").textContent);
const words = new Rows(page.words);
const panel = new Panel(document.getElementById("chosen"), words, page.panel);
const address = new Address(render);
const table = new Table(words, { onSort: (sort) => address.go({ sort }), onOpen: (row) => openWord(words.names[row]) });
const nothing = element("div", { className: "nothing", role: "status" });
// Each field has the name of its part of the address.
const fields = [];
const drawn = {};

function openWord(word) {
  address.go({ word });
  const { top } = panel.node.getBoundingClientRect();
  if (top < 0 || top > innerHeight - 160) panel.node.scrollIntoView();
}

function cleared() {
  return Object.fromEntries([...fields.map(({ name }) => name), "sort"].map((name) => [name, ""]));
}

function field(tag, properties, ...children) {
  const node = element(tag, properties, ...children);
  node.oninput = () => address.go({ [node.name]: node.value }, tag === "input" ? node.name : null);
  fields.push(node);
  return node;
}

function filterFields({ name, label, options }) {
  if (options) {
    const choices = options.map(({ value, label: text }) => element("option", { value }, text));
    return element("label", {}, label, field("select", { name }, choices));
  }
  const end = (key, text) => field("input", { name: key, type: "number", min: 0, placeholder: text, ariaLabel: `${label}: ${text}` });
  return element("label", {}, label, element("span", {}, end("min", "from"), end("max", "to")));
}

function drawWords() {
  const search = field("input", { name: "find", type: "search", placeholder: "Find a word, its beginning, or *ing", ariaLabel: "Find a word" });
  search.onkeydown = (event) => {
    // The Enter that ends a composition, as in typing Japanese, belongs to the input method.
    if (event.key === "Enter" && !event.isComposing && table.rows.length) openWord(words.names[table.rows[0]]);
  };
  const reset = element("button", { title: "Undo the search, the filters and the sort", onclick: () => address.go(cleared()) }, "Reset");
  document.getElementById("words").append(
    element("h2", {}, words.title), note(words.note) || "", element("div", { className: "filters" }, search, words.filters.map(filterFields), reset),
    table.nodes[0], nothing, table.nodes[1]);
}

function sayNothing(find = "") {
  const hidden = words.found(d3.range(words.names.length), find).length;
  if (!hidden) return panel.elsewhere(`“${find.trim()}” is not in this table. ${page.panel.unlisted}`, find.trim());
  const all = element("button", { onclick: () => address.go({ ...cleared(), find }) }, "Search without them");
  return element("p", { className: "note" }, "No word is left by these filters. ", find && all);
}

function isChosen(filters) {
  return Object.entries(filters).every(([name, value]) => words.option(words.filters.find((x) => x.name === name), address.state).value === value);
}

// Whether a part of the page has to be drawn again, since what it shows is no longer `inputs`.
function stale(part, ...inputs) {
  const before = drawn[part];
  drawn[part] = JSON.stringify(inputs);
  return drawn[part] !== before;
}

function render() {
  const { word, ...view } = address.state;
  for (const node of fields) {
    const value = node.options ? words.option(words.filters.find(({ name }) => name === node.name), view).value : view[node.name] ?? "";
    if (node.value !== value) node.value = value;
  }
  document.querySelectorAll("[data-filters]").forEach((button) => { button.ariaPressed = String(isChosen(JSON.parse(button.dataset.filters))); });
  const filtered = words.filtered(view);
  const opening = !drawn.table;
  if (stale("table", view)) {
    table.show(words.found(words.sorted(filtered, view.sort), view.find), view.sort);
    nothing.replaceChildren(table.rows.length ? "" : sayNothing(view.find));
  }
  // A word may have several rows, of which the filters leave one.
  const row = word === undefined ? filtered[0] ?? 0 : filtered.find((i) => words.names[i] === word) ?? words.names.indexOf(word);
  const other = stale("word", word);
  table.mark(row, word !== undefined && (other || opening));
  if (stale("panel", row, row < 0 && word) && words.names.length) row < 0 ? panel.showUnlisted(word) : panel.show(row);
  document.title = [word, page.title].filter(Boolean).join(" · ");
  if (document.body.dataset.ready) drawFigures();
}

function drawFigures() {
  const figures = page.figures.filter((figure) => isChosen(figure.when ?? {}));
  if (!stale("figures", figures.map(({ title }) => title))) return;
  const sections = figures.map(() => element("section"));
  document.getElementById("figures").replaceChildren(...sections);
  figures.forEach((figure, n) => drawFigure(sections[n], figure, openWord));
}

// With `sets`, a row stands for a choice in that filter of the words.
function drawTable(fields) {
  const data = new Rows(fields);
  const all = d3.range(data.names.length);
  const onOpen = data.sets && ((row) => {
    address.go({ [data.sets]: data.names[row], word: "" });
    document.getElementById("words").scrollIntoView();
  });
  const own = new Table(data, { onOpen, onSort: (sort) => own.show(data.sorted(all, sort), sort) });
  own.show(all);
  document.getElementById(data.sets ? "choices" : "tables").append(element("section", { className: data.wide ? "wide" : "" }, element("h2", {}, data.title), note(data.note), own.nodes));
}

drawWords();
for (const button of document.querySelectorAll("[data-filters]")) {
  button.onclick = () => address.go({ ...cleared(), word: "", ...(button.ariaPressed === "true" ? {} : JSON.parse(button.dataset.filters)) });
}
document.querySelectorAll("[data-word]").forEach((button, n) => { button.onclick = () => openWord(page.findings[n]); });
page.tables.filter(({ sets }) => sets).forEach(drawTable);
render();
// What lies below the first screen is drawn after it.
setTimeout(() => {
  page.tables.filter(({ sets }) => !sets).forEach(drawTable);
  drawFigures();
  document.body.dataset.ready = "true";
});
