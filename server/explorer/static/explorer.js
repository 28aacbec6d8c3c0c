// What every page does besides following links and posting forms.

// Only this server's own templates, which escape users' text, ever become markup.
const trusted = window.trustedTypes?.createPolicy("fragment", { createHTML: (html) => html });
const running = new Map();

export function cancel(id) {
  running.get(id)?.abort();
}

function say(target, text) {
  const line = Object.assign(document.createElement("p"), { className: "callout warn", textContent: text });
  target.replaceChildren(line);
}

// Sends a form, and puts the answer into the element that its data-into names.
async function load(form) {
  const target = document.getElementById(form.dataset.into);
  const fields = new URLSearchParams(new FormData(form));
  const [focused, posts, controller] = [document.activeElement.id, form.method === "post", new AbortController()];
  cancel(target.id);
  running.set(target.id, controller);
  target.setAttribute("aria-busy", "true");
  let show;
  try {
    const options = { method: form.method, body: posts ? fields : undefined, headers: { "X-Fragment": "1" }, signal: controller.signal };
    const reply = await fetch(posts ? form.action : `${form.action}?${fields}`, options);
    const html = await reply.text();
    show = () => (target.innerHTML = trusted?.createHTML(html) ?? html);
  } catch {
    const cause = controller.signal.aborted ? "Canceled." : "Tarn could not be reached.";
    show = () => say(target, `${cause} A change that had reached its commit stays done.`);
  }
  if (running.get(target.id) !== controller) return;
  running.delete(target.id);
  show();
  target.removeAttribute("aria-busy");
  if (document.activeElement === document.body) document.getElementById(focused)?.focus();
  target.dispatchEvent(new Event("loaded"));
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  if (form.dataset.into) {
    event.preventDefault();
    load(form);
  }
});

addEventListener("change", ({ target }) => target.closest("form[data-on-change]")?.requestSubmit());

addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (search && event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

document.getElementById("sign-out")?.addEventListener("click", () => sessionStorage.clear()); // a draft may hold a secret

document.getElementById("theme")?.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  document.cookie = `tarn_theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

for (const current of document.querySelectorAll(".tree [aria-current], .graph .subject")) {
  const pane = current.closest(".tree, .scroll");
  const [inner, outer] = [current.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.bottom > outer.bottom) pane.scrollTop = inner.top - outer.top - outer.height / 3;
  if (inner.right > outer.right) pane.scrollLeft = inner.left - outer.left - (outer.width - inner.width) / 2;
}

// Pointing at a table or column of the lineage graph lights up where its data comes from and goes.
function trace({ currentTarget: graph, target }) {
  const [start, curves] = [target.closest("[data-id]")?.dataset.id, [...graph.querySelectorAll(".curve")]];
  const lit = new Set();
  for (const [near, far] of [["from", "to"], ["to", "from"]]) {
    const [reached, leaving] = [new Set([start]), Map.groupBy(curves, (curve) => curve.dataset[near])];
    for (const id of reached) {
      for (const curve of leaving.get(id) ?? []) {
        reached.add(curve.dataset[far]);
        lit.add(curve).add(curve.dataset[far]);
      }
    }
  }
  for (const part of graph.querySelectorAll(".curve, [data-id]")) part.classList.toggle("lit", lit.has(part.dataset.id ?? part));
}
for (const type of ["pointerover", "focusin"]) document.querySelector(".graph")?.addEventListener(type, trace);
