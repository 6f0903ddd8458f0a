// Marks a change whose wording has been edited, so that this shows even when its editor is folded away.
function mark() {
  for (const editor of document.querySelectorAll(".review-edit")) {
    const edited = [...editor.querySelectorAll("textarea")].some((field) => field.value !== (field.dataset.was ?? field.defaultValue));
    editor.toggleAttribute("data-edited", edited);
  }
}

for (const type of ["input", "remit:updated"]) document.addEventListener(type, mark);
mark();
