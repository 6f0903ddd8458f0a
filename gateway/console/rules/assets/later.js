// Fetches the part of a page that the server had not worked out yet. Without script, its link does.

const part = document.getElementById("later"), link = part?.querySelector("a[data-later]");

async function complete() {
  const response = await fetch(link.href, { headers: { "Remit-Live": "1" }, redirect: "error" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  part.replaceChildren(...page.getElementById("later").childNodes);
  part.querySelector(`#${CSS.escape(location.hash.slice(1) || "later")}`)?.scrollIntoView();
}

if (link) {
  complete().catch(() => {
    part.querySelector("progress").remove();
    link.classList.remove("no-js");
  });
}
