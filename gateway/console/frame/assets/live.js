// Keeps a page's data-live elements up to date. The stream says only that something
// has changed; the page is then fetched again, and merged into the one on the screen.

const is = (node, selector) => node.nodeType === Node.ELEMENT_NODE && node.matches(selector);
const attribute = (node, name) => node.getAttribute?.(name) ?? ""; // a form's properties may be its fields
const idOf = (node) => attribute(node, "id");
const within = (node, selector) => [...(is(node, selector) ? [node] : []), ...(node.querySelectorAll?.(selector) ?? [])];

// These attributes are the person's doing or a script's, and the server knows nothing of them.
const OURS = ["open", "autofocus", "aria-busy", "aria-invalid", "aria-describedby", "data-off", "data-typed", "data-was"];
const ANSWERS = ["value", "checked", "selected"];
const TYPED = "[data-typed] :is(input:not([type=hidden]), textarea, option)";
const WRITING = "[data-typed] :is(textarea, input:not([type]), input[type=text])";

// kindOf tells apart siblings that have no id.
function kindOf(node) {
  const [form] = within(node, "form"), [field] = within(node, "input, textarea, select");
  const choice = field && is(field, "[type=radio], [type=checkbox]") ? field.value : "";
  return [node.nodeName, node.classList?.[0], form && attribute(form, "action"), field?.name, choice].join(" ");
}

// warn puts a notice with one button at the top of an element, in place of any earlier one.
function warn(element, text, label, act) {
  const old = element.querySelector(":scope > [data-warning]");
  const notice = old ?? document.createElement("p");
  if (notice.firstChild?.data !== text) {
    Object.assign(notice, { className: "notice warn row", role: "status" });
    Object.assign(notice.dataset, { added: "", warning: "" });
    notice.replaceChildren(text, Object.assign(document.createElement("button"), { type: "button", className: "button small", textContent: label }));
  }
  notice.lastChild.onclick = () => { notice.remove(); act(); };
  if (!old) element.prepend(notice);
}

class Merge {
  byID = new Map();
  placed = new Set();
  spare = [];

  // Pairs are of an element on the screen and what it is to become.
  static run(pairs) {
    const merge = new Merge(), focused = document.activeElement;
    const following = [...document.querySelectorAll("[data-follow]")].filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight < 40);
    for (const [old] of pairs) for (const element of old.querySelectorAll("[id]")) merge.byID.set(idOf(element), element);
    for (const [old, fresh] of pairs) merge.node(old, fresh);
    for (const node of merge.spare) if (!merge.placed.has(node)) retire(node);
    if (document.activeElement !== focused) focused?.focus({ preventScroll: true });
    for (const log of following) log.scrollTop = log.scrollHeight;
    document.dispatchEvent(new Event("remit:updated"));
  }

  node(old, fresh) {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
      return;
    }
    const shown = attribute(old, "data-decision"), current = attribute(fresh, "data-decision");
    if (shown && current && shown !== current) return offer(old, fresh);
    old.querySelector(":scope > [data-warning]")?.remove();
    const typed = is(old, TYPED);
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      if (OURS.includes(name) || typed && ANSWERS.includes(name)) continue;
      const value = fresh.getAttribute(name);
      if (value === null) old.removeAttribute(name);
      else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
    }
    if (!(typed && is(old, "textarea"))) this.children(old, fresh);
  }

  children(parent, fresh) {
    const present = [...parent.childNodes].filter((node) => !is(node, "[data-added]"));
    const unnamed = Map.groupBy(present.filter((node) => !idOf(node)), kindOf);
    const pairs = [...fresh.childNodes].map((node) => {
      const old = idOf(node) ? this.byID.get(idOf(node)) : unnamed.get(kindOf(node))?.shift();
      const fits = old?.nodeName === node.nodeName && !this.placed.has(old) && !old.contains(parent);
      const kept = fits ? old : document.importNode(node, is(node, "textarea"));
      this.placed.add(kept);
      return [kept, node];
    });
    const wanted = new Set(pairs.map(([kept]) => kept));
    let next = parent.firstChild;
    for (const kept of wanted) {
      while (next && !wanted.has(next)) next = next.nextSibling;
      if (kept === next) next = next.nextSibling;
      else parent.insertBefore(kept, next);
    }
    for (const node of present) if (!wanted.has(node)) this.spare.push(node);
    for (const [kept, node] of pairs) this.node(kept, node);
  }
}

// offer leaves a decision as it was read, so that nobody approves what they have not seen.
function offer(old, fresh) {
  warn(old, "This has changed since you opened it.", "Show the new version", () => {
    old.removeAttribute("data-decision");
    Merge.run([[old, fresh]]);
  });
}

// retire removes what the page no longer has, unless someone was writing in it.
function retire(node) {
  if (!within(node, WRITING).some((field) => field.value.trim())) return node.remove();
  if (is(node, "input, textarea")) return;
  for (const button of within(node, "button:not([data-warning] *)")) button.disabled = true;
  warn(node, "This is no longer open. What you wrote is still here.", "Discard it", () => node.remove());
}

let stream, fetching = false, behind = false, failures = 0, retry;

function tell(text) { document.getElementById("connection").textContent = text; }

// While a form is being sent, the next page is on its way.
const sending = () => document.querySelector("form[aria-busy]");

async function fetchPage() {
  const response = await fetch(document.body.dataset.address, { headers: { "Remit-Live": "1" }, redirect: "manual" });
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

// refresh fetches once at a time, and once more if news came meanwhile.
async function refresh() {
  behind = true;
  if (fetching) return;
  fetching = true;
  try {
    while (behind) {
      behind = false;
      if (sending()) return later();
      const page = await fetchPage().catch(() => undefined);
      if (page === undefined) return lose();
      if (page === null) return end();
      if (sending()) return later();
      show(page);
    }
  } finally {
    fetching = false;
  }
}

function show(page) {
  const pairs = [...document.querySelectorAll("[data-live][id]:not([data-live] *)")].map((old) => [old, page.getElementById(idOf(old))]);
  Merge.run(pairs.filter(([, fresh]) => fresh));
  document.title = page.title;
  document.body.dataset.stream = page.body.dataset.stream ?? "";
  listen();
}

function listen() {
  if (stream || document.hidden || !document.body.dataset.stream) return;
  stream = new EventSource(document.body.dataset.stream);
  stream.onopen = () => { failures = 0; tell(""); };
  stream.onmessage = refresh;
  stream.onerror = lose;
}

function hangUp() {
  clearTimeout(retry);
  stream?.close();
  stream = null;
}

function later() {
  hangUp();
  retry = setTimeout(refresh, Math.min(250 * 2 ** failures, 15_000));
}

function lose() {
  if (failures++ > 1) tell("Not connected, so this page may be out of date. Trying again…");
  later();
}

function end() {
  hangUp();
  document.body.dataset.stream = "";
  tell("You are signed out, or this page is no longer yours to see. Reload it to go on.");
}

// A browser has few connections for one host, so a hidden tab gives its own up.
document.addEventListener("visibilitychange", () => document.hidden ? hangUp() : listen());
for (const log of document.querySelectorAll("[data-follow]")) log.scrollTop = log.scrollHeight;
listen();
