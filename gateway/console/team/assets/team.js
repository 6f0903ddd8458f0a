// An access question's options come from the connected system, and asking it is recorded.
// So they are fetched once, beside the page, and no live update asks again.

const asked = new WeakSet();

async function fetchOptions(link) {
  asked.add(link);
  const response = await fetch(link.href, { headers: { "Remit-Live": "1" }, redirect: "manual" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const shown = page.querySelector(".scopes > *, .problem > p");
  if (!shown) return;
  shown.dataset.added = "";
  link.before(shown);
}

function fetchAll() {
  // If that fails, the link still leads to the options, or to the cause.
  for (const link of document.querySelectorAll("a[data-options]")) if (!asked.has(link)) fetchOptions(link).catch(() => {});
}

document.addEventListener("remit:updated", fetchAll);
fetchAll();
