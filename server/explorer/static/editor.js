// The SQL editor: colours, shortcuts, a draft that survives a reload, and the tabs of a result.
import { cancel } from "./explorer.js";

const form = document.getElementById("editor");
const [text, colours] = [form.elements.sql, form.querySelector("pre")];
const [output, run, stop] = ["output", "run", "cancel"].map((id) => document.getElementById(id));

const keywords = `add all alter analyze and as asc between by case cast catalog column comment create cross delete desc describe distinct drop else
  end except exists explain false from full function grant group having if in inner insert intersect into is join left like limit mask matched merge not
  null on or order outer over partition policy qualify replace return revoke right schema select set share show table tags then to true union update use
  using values view volume when where with`.split(/\s+/);
const kinds = ["remark", "literal", "", "figure", "keyword"];
const token = new RegExp(
  String.raw`(--.*|/\*[^]*?(?:\*/|$))|('(?:\\[^]|[^'\\])*'?|"(?:\\[^]|[^"\\])*"?)|(\x60[^\x60]*\x60?)|\b(\d+\.?\d*)\b|\b(${keywords.join("|")})\b`, "gi");
const maxColoured = 50_000;

function paint() {
  const [source, parts] = [text.value, []];
  let at = 0;
  for (const match of source.slice(0, maxColoured).matchAll(token)) {
    const className = kinds[match.slice(1).findIndex(Boolean)];
    parts.push(source.slice(at, match.index), Object.assign(document.createElement("span"), { className, textContent: match[0] }));
    at = match.index + match[0].length;
  }
  colours.replaceChildren(...parts, `${source.slice(at)}\n`);
}

// A draft stays in this tab, for the one who wrote it.
const draft = `draft of ${document.querySelector(".me").title}`;
if (new URLSearchParams(location.search).has("q")) history.replaceState(null, "", location.pathname);
else text.value = sessionStorage.getItem(draft) ?? "";

function edited() {
  paint();
  sessionStorage.setItem(draft, text.value);
}
text.addEventListener("input", edited);
edited();

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (!run.disabled) form.requestSubmit();
  }
});
form.addEventListener("formdata", ({ formData }) => {
  formData.set("sql", text.value.slice(text.selectionStart, text.selectionEnd).trim() || text.value);
});
form.addEventListener("submit", () => ([run.disabled, stop.hidden] = [true, false]));
stop.addEventListener("click", () => cancel(output.id));
output.addEventListener("loaded", () => {
  [run.disabled, stop.hidden] = [false, true];
  form.elements.session.value = output.querySelector("[data-session]")?.dataset.session ?? form.elements.session.value;
});

addEventListener("click", (event) => {
  const { show, sql } = event.target.closest("button")?.dataset ?? {};
  if (sql) {
    text.value = text.value.trim() ? `${text.value.trimEnd().replace(/;$/, "")};\n\n${sql}` : sql;
    text.focus();
    text.setSelectionRange(text.value.length - sql.length, text.value.length);
    edited();
  }
  if (!show) return;
  if (document.getElementById(show).querySelector("svg.chart, table")) event.preventDefault(); // it is loaded already
  for (const panel of output.querySelectorAll("[data-panel]")) panel.hidden = panel.id !== show;
  for (const tab of output.querySelectorAll("[data-show]")) tab.ariaCurrent = tab.dataset.show === show ? "true" : null;
});
