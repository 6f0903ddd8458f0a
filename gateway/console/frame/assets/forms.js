// What the data-* attributes in doc.go do. Every form works without them.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const named = (form, name) => all(`[name="${CSS.escape(name)}"]`, form);
const on = (type, selector, handle) => document.addEventListener(type, (event) => {
  const element = event.target.closest?.(selector);
  if (element) handle(element, event);
});

// added makes an element that a live update leaves in place.
function added(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.dataset.added = "";
  element.append(...children);
  return element;
}

// A stepper shows a form's data-step elements in turn, and then its data-review.
class Stepper {
  static of = new WeakMap();

  constructor(form) {
    this.form = form;
    this.back = added("button", { type: "button", className: "button", onclick: () => this.go(-1) }, "Back");
    this.next = added("button", { type: "button", className: "button primary", onclick: () => this.go(1) });
    this.place = added("span", { className: "muted small", role: "status" });
    this.answers = added("dl", { className: "facts", tabIndex: -1 });
    this.bar = added("div", { className: "actions" }, this.back, this.next, this.place);
    const faulty = this.steps.findIndex((step) => step.querySelector("[aria-invalid]"));
    this.at = faulty < 0 && form.querySelector("#form-problem") ? this.steps.length : Math.max(faulty, 0);
    Stepper.of.set(form, this);
  }

  get steps() { return all("[data-step]", this.form); }
  get review() { return this.form.querySelector("[data-review]"); }
  get reviewing() { return this.at >= this.steps.length; }

  go(by) {
    if (by > 0 && !all("input, select, textarea", this.steps[this.at]).every((field) => field.reportValidity())) return;
    this.at += by;
    this.show();
    // The review's button is not focused, or one Enter too many would send the form unread.
    (this.reviewing ? this.answers : this.steps[this.at].querySelector("input:not([type=hidden]), select, textarea"))?.focus();
  }

  show() {
    const { steps, review } = this;
    this.at = Math.min(this.at, steps.length);
    [...steps, review].forEach((step, i) => step.toggleAttribute("data-off", i !== this.at));
    all(".steps > li", this.form).forEach((item, i) => { item.ariaCurrent = i === this.at ? "step" : null; });
    this.back.hidden = this.at === 0;
    this.next.hidden = this.reviewing;
    this.next.textContent = this.at === steps.length - 1 ? "Review" : "Next";
    this.place.textContent = this.reviewing ? "" : `${this.at + 1} of ${steps.length}`;
    this.answers.replaceChildren(...steps.flatMap((step) => [
      added("dt", {}, step.dataset.step || step.querySelector("legend, label")?.textContent || ""),
      added("dd", { className: "text" }, answerIn(step) || "No answer"),
    ]));
    if (!this.answers.isConnected) review.prepend(this.answers);
    if (!this.bar.isConnected) review.after(this.bar);
  }
}

function answerIn(step) {
  return all("input:not([type=hidden], [type=password], [data-secret]), select, textarea:not([data-secret])", step).flatMap((field) => {
    if (field.matches("select")) return [...field.selectedOptions].map((option) => option.text);
    if (!field.matches("[type=radio], [type=checkbox]")) return field.value;
    return field.checked ? labelOf(field) : [];
  }).map((answer) => answer.trim()).filter(Boolean).join("\n");
}

function labelOf(choice) {
  const label = choice.labels[0]?.cloneNode(true);
  for (const aside of label ? all("small", label) : []) aside.remove();
  return label?.textContent ?? choice.value;
}

// settle brings what depends on a form's fields into line with them.
function settle() {
  for (const element of all("form [data-when-typed]")) {
    element.toggleAttribute("data-off", !named(element.closest("form"), element.dataset.whenTyped).some((field) => field.value.trim()));
  }
  for (const box of all("form [data-select-all]")) {
    const boxes = named(box.form, box.dataset.selectAll), ticked = boxes.filter((other) => other.checked).length;
    Object.assign(box, { checked: ticked > 0 && ticked === boxes.length, indeterminate: ticked > 0 && ticked < boxes.length });
  }
  for (const form of all("form[data-stepper]:has([data-review])")) (Stepper.of.get(form) ?? new Stepper(form)).show();
}

on("input", "form", (form, { target }) => {
  form.toggleAttribute("data-typed", true);
  if (target.dataset.selectAll) for (const box of named(form, target.dataset.selectAll)) if (!box.disabled) box.checked = target.checked;
  settle();
});

on("change", "form[data-autosubmit]", (form, { target }) => {
  if (target.matches("select, [type=radio], [type=checkbox]")) form.requestSubmit();
});

on("submit", "form", (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.getAttribute("data-confirm");
  if (form.ariaBusy || question && !confirm(question)) event.preventDefault();
  else if (form.getAttribute("method") === "post") form.ariaBusy = "true";
});

on("keydown", "form :is(input, textarea)", (field, event) => {
  if (event.key !== "Enter" || event.isComposing || field.matches("textarea") && !event.ctrlKey && !event.metaKey) return;
  const stepper = Stepper.of.get(field.form), buttons = all("button:not([type=button])", field.form);
  if (stepper && !stepper.reviewing) {
    event.preventDefault();
    stepper.go(1);
  } else if (field.matches("textarea") && buttons.length === 1) {
    buttons[0].click();
  }
});

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    const done = added("span", { className: "muted small", role: "status" }, " Copied");
    button.after(done);
    setTimeout(() => done.remove(), 2000);
  } catch { // without TLS there is no clipboard
    getSelection().selectAllChildren(source);
  }
});

for (const type of ["click", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
  });
}

on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A form can be sent again after Back, or after the person has stopped waiting.
const release = () => all("form[aria-busy]").forEach((form) => { form.ariaBusy = null; });
addEventListener("pageshow", release);
window.navigation?.addEventListener("navigateerror", release);

// After a form has failed, the address bar has its action. Reloading is to show the page, not send it again.
const { address } = document.body.dataset;
if (/^\/(?!\/)/.test(address) && address !== location.pathname + location.search) history.replaceState(null, "", address);

document.addEventListener("remit:updated", settle);
settle();
