"use strict";
const PAGE_ROWS = 25;

function formatted(value, digits) {
  if (value === null) return "";
  if (digits === null) return value;
  if (digits === "%") return `${Math.round(100 * value)}%`;
  if (digits === "p") return value < 0.001 ? "<0.001" : value.toFixed(value < 0.1 ? 3 : 2);
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });
}

function folded(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(/[’‘]/g, "'").toLowerCase();
}

// A handler that returns false cancels its key, so this one returns nothing.
// The Enter that ends a composition, as in typing Japanese, belongs to the input method.
function onEnter(act) {
  return (event) => {
    if (event.key === "Enter" && !event.isComposing) act();
  };
}

// A sortable table that holds one page of rows at a time. With `onRow`, also a search box.
function drawTable(parent, { title, note, columns, data }, onRow) {
  const names = data[columns[0].name];
  const state = { rows: names.map((_, i) => i), first: 0, column: null, sign: 1, chosen: null };
  const body = element("tbody");
  const count = element("span", { className: "note" });
  const turn = (pages) => () => { state.first += pages * PAGE_ROWS; show(); };
  const previous = element("button", { onclick: turn(-1) }, "Previous");
  const next = element("button", { onclick: turn(1) }, "Next");
  const search = element("input", { type: "search", placeholder: "Search for a word", ariaLabel: "Search for a word", oninput: arrange });
  const kind = (column) => (column.digits === null ? "" : "number");
  const heads = columns.map((column) => element("th", { className: kind(column), title: column.help, scope: "col" },
    element("button", { onclick: () => sortBy(column) }, column.label)));
  let keys;

  function sortBy(column) {
    state.sign = state.column === column ? -state.sign : 1;
    state.column = column;
    heads.forEach((head, i) => { head.ariaSort = columns[i] !== column ? null : state.sign > 0 ? "ascending" : "descending"; });
    arrange();
  }

  function arrange() {
    const query = folded(search.value.trim());
    keys ??= names.map(folded);
    state.rows = names.map((_, i) => i).filter((i) => keys[i].includes(query));
    if (state.column) {
      const values = data[state.column.name];
      const order = state.column.digits === null ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
      const empty = (i) => values[i] === null || values[i] === "";
      state.rows.sort((a, b) => empty(a) - empty(b) || (empty(a) ? 0 : state.sign * order(values[a], values[b])));
    }
    if (query) state.rows.sort((a, b) => (keys[b] === query) - (keys[a] === query));
    state.first = 0;
    show();
  }

  function show() {
    const rows = state.rows.slice(state.first, state.first + PAGE_ROWS);
    body.replaceChildren(...rows.map((i) => {
      const row = element("tr", {}, ...columns.map((x) => element("td", { className: kind(x) }, formatted(data[x.name][i], x.digits))));
      if (!onRow) return row;
      return Object.assign(row, {
        tabIndex: 0, ariaSelected: String(i === state.chosen), onclick: () => onRow(i),
        onkeydown: onEnter(() => onRow(i)),
      });
    }));
    const total = state.rows.length.toLocaleString("en");
    count.textContent = rows.length ? `${state.first + 1} to ${state.first + rows.length} of ${total}` : "No such word has a row.";
    previous.disabled = state.first === 0;
    next.disabled = state.first + PAGE_ROWS >= state.rows.length;
  }

  search.onkeydown = onEnter(() => state.rows.length && onRow(state.rows[0]));
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
  parent.append(element("h2", {}, title), element("p", { className: "note" }, note), ...(onRow ? [search] : []),
    element("div", { className: "scroll" }, table));
  if (onRow || names.length > PAGE_ROWS) parent.append(element("div", { className: "bar" }, count, previous, next));
  show();
  return (i) => {
    state.chosen = i;
    [...body.children].forEach((row, n) => { row.ariaSelected = String(state.rows[state.first + n] === i); });
  };
}
