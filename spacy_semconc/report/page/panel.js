"use strict";

// A word's details are a line of JSON, which is read only when the word is opened.
function lines(id) {
  let all;
  return (row) => JSON.parse((all ??= document.getElementById(id).textContent.split("\n"))[row] || "null");
}

function shellWord(word) {
  return /^[\p{L}\p{M}\p{N}_]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function plainTable(headings, rows) {
  const line = (tag, cells) => element("tr", {}, cells.map((cell, n) => element(tag, { className: n ? "number" : "" }, cell)));
  return element("div", { className: "scroll" },
    element("table", {}, element("thead", {}, line("th", headings)), element("tbody", {}, rows.map((row) => line("td", row)))));
}

function sentence([left, word, right, source], period) {
  const before = /(^|[(“‘[$/—-])$/.test(left) ? "" : " ";
  const after = /^([.,;:!?)\]’'”/—-]|n['’]t\b|$)/.test(right) ? "" : " ";
  return element("p", { className: "use" }, period && element("b", {}, period),
    element("span", {}, left + before, element("mark", {}, word), after + right, " ", element("cite", {}, source)));
}

function folding(nodes, shown = Infinity) {
  const rest = nodes.slice(shown);
  return [...nodes.slice(0, shown), rest.length && element("details", {}, element("summary", {}, `${rest.length} more`), rest)];
}

// What is known of one word. The fields of Panel, in html.py, say what a page has to show.
class Panel {
  constructor(node, words, fields) {
    Object.assign(this, fields, { node, words, numbersOf: lines("numbers"), sentencesOf: lines("sentences") });
  }

  add(...nodes) {
    this.node.append(...nodes.flat().filter(Boolean));
  }

  // One pass, so braces in a user's text stay as they are.
  filled(template, row) {
    return template.replace(/\{(\w+)\}/g, (_, name) => {
      const column = this.words.column(name);
      if (!column) return this.names[name];
      const text = this.words.text(column, row);
      return column.digits === "p" && !text.startsWith("<") ? `= ${text}` : text;
    });
  }

  elsewhere(reason, word, what = "sentences") {
    const start = this.commands[what];
    const command = start && element("code", {}, `${start} ${word.startsWith("-") ? "-- " : ""}${shellWord(word)}`);
    return element("p", { className: "note" }, reason, command && [` For its ${what}, run this in the page's folder: `, command]);
  }

  showUnlisted(word) {
    this.node.replaceChildren(element("h2", {}, word), this.elsewhere(`It has no row. ${this.unlisted}`, word));
  }

  show(row) {
    const { data, names } = this.words;
    const word = names[row];
    const first = names.indexOf(word);
    const numbers = this.numbersOf(first) ?? {};
    const senses = numbers.senses ?? [];
    this.node.replaceChildren(element("h2", {}, word));
    this.add(badge(data.verdict?.[row]));
    this.add(["summary", "support"].map((name) => data[name]?.[row] && element("p", { className: name }, this.filled(data[name][row], row))));
    this.drawSenses(word, senses, numbers.counts);
    this.drawCurves(this.node, word, numbers, this.curves.filter((curve) => curve.main));
    this.add(this.gaps(numbers.notes ?? []));
    this.add(numbers.table && plainTable(this.headings, numbers.table));
    const groups = this.sentencesOf(first);
    if (data.senses?.[row] && !senses.length) this.add(this.elsewhere("The page has no room for this word's senses.", word, "senses"));
    this.add(this.groups(senses, groups ?? [], data.senses?.[row] > 1));
    if (groups?.[0].x) drawFigure(this.node, { kind: "region", title: `“${word}”: its uses and the region that counts`, ...this.region, groups });
    this.add(groups?.some((group) => group.uses.length) ? note(this.sentences) : this.elsewhere(this.no_sentences, word));
    this.drawMore(row, word, numbers);
  }

  drawSenses(word, senses, counts) {
    if (!senses.some(({ shares }) => shares?.[0].some(known))) return;
    const title = `“${word}”: shares of its senses${this.subject}`;
    const chart = this.axis ? { kind: "stack", x: { label: this.axis }, periods: this.sides, counts, least: this.least } : { kind: "bars", sides: this.sides };
    drawFigure(this.node, { ...chart, title, senses, caption: this.shares });
  }

  drawCurves(parent, word, numbers, curves) {
    for (const { name, title, y, caption, digits } of curves) {
      const curve = numbers.curves?.[name];
      if (!curve) continue;
      if (!curve[0].some(known)) {
        parent.append(note(`No period has an estimate of its ${title}, so there is no curve.`));
        continue;
      }
      const series = [{ name: word, curve }];
      drawFigure(parent, { kind: "curves", title: `“${word}”: ${title}${this.subject}`, x: { label: this.axis }, y, caption, digits, series, periods: this.sides, height: 175 });
    }
  }

  // Why periods have no estimate, and what would give them one.
  gaps(notes) {
    const periods = d3.group(d3.range(notes.length).filter((n) => notes[n]), (n) => notes[n]);
    return [...periods].map(([code, own]) => {
      const [reason, remedy] = this.reasons[code - 1];
      const runs = d3.groups(own, (n, i) => n - i).map(([, run]) => run.map((n) => this.sides[n]));
      const names = runs.map((run) => (run.length > 2 ? `${run[0]} to ${run.at(-1)}` : run.join(", ")));
      return element("p", { className: "note gap" }, element("b", {}, names.join(", ")), `: ${reason}. ${remedy}`);
    });
  }

  // Sentences under their sense, or under a name of their own. Two corpora stand side by side.
  groups(senses, groups, several) {
    const all = senses.length ? senses.map((sense, i) => ({ ...sense, ...groups.find((group) => group.sense === sense.sense), colour: this.axis && colourOf(i) })) : groups;
    return all.filter((group) => senses.length || group.uses.length).map(({ sense, name, about, uses = [], shown, shares, colour }) => {
      const heading = (name || several) && element("h3", {}, name ?? `Sense ${sense}`);
      if (colour) heading.style.borderLeft = `12px solid ${colour}`;
      if (colour) heading.style.paddingLeft = ".4rem";
      const side = (label, n) => {
        const own = uses.filter((use) => use[4] === n).map((use) => sentence(use));
        const count = shares && `: ${formatted(shares[0][n], "%")}`;
        return element("div", {}, element("h4", {}, label, count), own.length ? own : note(shares?.[0][n] === 0 ? "No use in this sense." : "No sentence."));
      };
      const body = this.sides.length && !this.axis && uses.length
        ? element("div", { className: "sides" }, this.sides.map(side))
        : folding(uses.map((use) => sentence(use, this.sides[use[4]])), shown);
      return element("div", { className: "group" }, heading, note(about), body);
    });
  }

  drawMore(row, word, numbers) {
    const measures = this.measures.filter((name) => known(this.words.data[name][row])).map((name) => this.words.column(name));
    const curves = this.curves.filter((curve) => !curve.main && numbers.curves?.[curve.name]);
    if (!measures.length && !numbers.curves) return;
    const more = element("details", { open: this.opened }, element("summary", {}, "More numbers"));
    let drawn = false;
    // A figure needs its width, which it has only once it is unfolded.
    more.ontoggle = () => {
      this.opened = more.open;
      if (!more.open || drawn) return;
      drawn = true;
      more.append(element("dl", { className: "terms" }, measures.map((column) => element("div", {},
        element("dt", {}, `${column.label}: ${this.words.text(column, row)}`), element("dd", { className: "note" }, column.help)))));
      this.drawCurves(more, word, numbers, curves);
      if (numbers.curves) more.append(...this.byPeriod(numbers));
    };
    this.add(more);
  }

  byPeriod({ counts, curves, senses = [] }) {
    const main = this.curves.filter(({ main, name }) => main && curves[name]);
    const columns = [
      ...(counts ? [["uses", [counts], 0]] : []),
      ...main.map(({ name, y, digits }) => [y.label, curves[name], digits]),
      ...senses.map(({ sense, shares }) => [`sense ${sense}`, shares, "%"]),
    ];
    // More columns than four would not fit side by side.
    return d3.range(0, columns.length, 4).map((start) => {
      const some = columns.slice(start, start + 4);
      const cells = (n) => some.map(([, [value, low, high], digits]) => withInterval(value[n], low?.[n], high?.[n], digits));
      return plainTable([this.axis, ...some.map(([label]) => label)], this.sides.map((period, n) => [period, ...cells(n)]));
    });
  }
}
