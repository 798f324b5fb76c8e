// The search's drop-down, under each field that names a story. Without it, the server asks which story is meant.
"use strict";

document.querySelectorAll("input[data-story]").forEach((field, n) => {
  const list = Object.assign(document.createElement("ul"), { id: `offers-${n}`, className: "offers", hidden: true });
  const set = (element, attributes) => Object.entries(attributes).forEach((pair) => element.setAttribute(...pair));
  set(list, { role: "listbox", "aria-label": "Stories", tabindex: -1 });
  set(field, { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": false });
  // The list stands inside the label, and must not become a part of the field's name.
  set(field, { "aria-label": field.labels[0].textContent.trim() });
  field.after(list);
  let timer, asking, active;

  function mark(option) {
    active?.removeAttribute("aria-selected");
    (active = option)?.setAttribute("aria-selected", true);
    active?.scrollIntoView({ block: "nearest" });
    set(field, { "aria-activedescendant": active?.id ?? "" });
  }

  function show(options) {
    clearTimeout(timer);
    asking?.abort();
    mark();
    options.forEach((option, at) => (option.id = `${list.id}-${at}`));
    list.replaceChildren(...options);
    list.hidden = !options.length;
    set(field, { "aria-expanded": !list.hidden });
  }

  function pick(option) {
    if (option) field.value = option.dataset.name;
    show([]);
  }

  async function ask() {
    const { signal } = (asking = new AbortController());
    const text = await fetch(`offers?${new URLSearchParams({ q: field.value })}`, { signal }).then((a) => a.text()).catch(() => "");
    if (!signal.aborted) show([...new DOMParser().parseFromString(text, "text/html").querySelectorAll("#offers li")]);
  }

  field.addEventListener("input", () => {
    show(field.value.trim() ? [...list.children] : []);
    if (field.value.trim()) timer = setTimeout(ask, 200);
  });
  field.addEventListener("keydown", (event) => {
    const options = [...list.querySelectorAll("[data-name]")], at = options.indexOf(active);
    if (event.key === "ArrowDown" && options.length) mark(options[(at + 1) % options.length]);
    else if (event.key === "ArrowUp" && options.length) mark(options.at(Math.max(at, 0) - 1));
    else if (event.key === "Enter" && active) pick(active);
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
  });
  field.addEventListener("blur", () => show([]));
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", ({ target }) => pick(target.closest("[data-name]")));
});
