"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

for (const button of all("button.expand")) {
  const rows = all("details", button.closest("section"));
  const allOpen = () => rows.every((row) => row.open);
  button.hidden = false;
  button.addEventListener("click", () => {
    const open = !allOpen();
    for (const row of rows) row.open = open;
  });
  const relabel = () => (button.textContent = allOpen() ? "Collapse all" : "Expand all");
  for (const row of rows) row.addEventListener("toggle", relabel);
}

// Paper cannot be clicked.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details:not([open], .item)");
  for (const row of openedForPrint) row.open = true;
});
addEventListener("afterprint", () => {
  for (const row of openedForPrint) row.open = false;
});

// The items are data, and only a page of them becomes elements, so a search of 10,000 takes no time.
function listItems(section) {
  const PAGE = 25;
  const find = (selector) => section.querySelector(selector);
  const items = JSON.parse(find("script").textContent);
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  let texts;
  let matches;

  function row(item) {
    const copy = find("template").content.cloneNode(true);
    for (const cell of all("[data-key]", copy)) cell.textContent = item[cell.dataset.key];
    const [, input] = item.fields.find(([label]) => label.endsWith("input")) ?? item.fields[0];
    copy.querySelector(".gist").textContent = input.slice(0, 200);
    copy.querySelector(".risk").classList.toggle("raised", item.risk === "high");
    if (item.result) copy.querySelector(".result").classList.add("state", item.result);
    for (const [label, text, isJson] of item.fields) {
      const className = isJson ? "text json" : "text";
      copy.querySelector("dl").append(
        Object.assign(document.createElement("dt"), { textContent: label }),
        Object.assign(document.createElement("dd"), { textContent: text, className, dir: "auto" }),
      );
    }
    return copy;
  }

  function show(more) {
    const rows = find(".rows");
    rows.append(...matches.slice(rows.children.length, rows.children.length + more).map(row));
    const [shown, found] = [rows.children.length, matches.length].map((n) => n.toLocaleString("en"));
    find("output").textContent = matches.length ? `Showing ${shown} of ${found}` : "No item matches.";
    find(".more").hidden = rows.children.length === matches.length;
  }

  function search() {
    const words = fold(find("input").value).split(/\s+/).filter(Boolean);
    const chosen = all("select", section).filter((select) => select.selectedIndex > 0);
    if (words.length) {
      texts ??= items.map((item) => fold([item.id, item.slice, ...item.fields.map((f) => f[1])].join("\n")));
    }
    matches = items.filter(
      (item, index) =>
        chosen.every((select) => item[select.name] === select.value) &&
        words.every((word) => texts[index].includes(word)),
    );
    find(".rows").replaceChildren();
    show(PAGE);
  }

  find(".filters").hidden = false;
  find(".filters").addEventListener("input", search);
  find(".more").addEventListener("click", () => {
    const next = find(".rows").children.length;
    show(4 * PAGE);
    find(".rows").children[next].querySelector("summary").focus();
  });
  search();
}

all("#items:has(template)").forEach(listItems);
