// The steps of a Browser. Each finds and acts in one go, so that no live update comes between,
// and throws if it is too early.
{
  run(step, args) {
    if (window.leaving || document.readyState !== "complete") throw "the page is loading";
    // After a step that leaves the page, the next is for the page that follows.
    window.onsubmit = (event) => { window.leaving = !event.defaultPrevented; };
    return this[step](...args) ?? "";
  },
  visible: (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility() && !e.disabled),
  need(found) { if (!found) throw "not so"; return found; },
  one(selector) { return this.need(this.visible(selector)[0]); },
  activate(element) {
    const link = element.closest("a[href]:not([download], [target])");
    window.leaving = !!link && !(link.hash && link.pathname + link.search === location.pathname + location.search);
    element.focus();
    element.click();
  },
  click(selector) { this.activate(this.one(selector)); },
  press(label) {
    const offered = this.visible("button, a, summary, label"), text = (e) => e.innerText.trim();
    this.activate(this.need(offered.find((e) => text(e) === label) ?? offered.find((e) => text(e).startsWith(label))));
  },
  focus(selector) {
    const field = this.one(selector);
    field.focus();
    if (field.selectionStart != null) field.selectionStart = field.value.length;
  },
  select(selector, value) {
    const list = this.one(selector);
    this.need([...list.options].find((option) => option.value === value)).selected = true;
    for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true }));
  },
  value(selector) { return this.one(selector).value; },
  has: (text) => document.body.innerText.replace(/\s+/g, " ").includes(text),
  shown(text) { this.need(this.has(text)); },
  gone(text) { this.need(!this.has(text)); },
}
