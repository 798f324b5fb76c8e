// The Map page. Headlines only ever become text nodes or canvas text.
"use strict";

// Only nearness means anything here, so the picture may be stretched to fill a wide window.
const stretch = Math.min(Math.max(byId("plot").clientWidth / byId("plot").clientHeight, 1), 1.7);
const stories = data.stories.map(([id, title, url, section, x, y, reads]) => ({ id, title, url, section, x: x * stretch, y, reads }));
const mostReads = Math.max(...stories.map((story) => story.reads));
const smallest = stories.length > 300 ? 3.5 : 6;
const storyOf = new Map(stories.map((story) => [story.id, story]));

const readsOf = new Map();
for (const { section, reads } of stories) if (section) readsOf.set(section, (readsOf.get(section) ?? 0) + Math.sqrt(reads));
// The largest sections take the colours in the order of their names, so that two which swap ranks keep theirs.
const sections = [...readsOf.keys()].sort((a, b) => readsOf.get(b) - readsOf.get(a)).slice(0, data.colours.length - 1).sort();
for (const story of stories) {
  story.group = sections.indexOf(story.section);
  story.colour = data.colours.at(sections.length ? story.group : 0);
  story.size = smallest + 18 * (story.reads / mostReads) ** 0.6;
}

let group = null, path = [], chosen, matches;
const detail = (story) => [story.section, plural(story.reads, "read", "reads")].filter(Boolean).join(" · ");
const canvas = Canvas(stories, { paint, describe: (story) => [story.title, detail(story)], choose });

function paint() {
  const ink = colour("ink");
  for (const story of stories) canvas.dot(story, story.size, { fill: story.colour, alpha: story.dimmed ? 0.12 : 0.8 });
  canvas.line(path, { stroke: ink, thickness: 1.5 });
  if (chosen) canvas.dot(chosen, chosen.size + 9, { stroke: ink });
  const steps = path.map(({ x, y }, n) => ({ x, y, text: `${n + 1}`, lifts: [0, 25, -25, 50, -50] }));
  const groups = byId("audiences")?.checked && !path.length ? data.audiences : [];
  const names = groups.map(([name, x, y]) => ({ x: x * stretch, y, text: name.slice(0, 48), lifts: [28, 0, -28, 56, -56] }));
  canvas.labels([...steps, ...names].map((label) => ({ ...label, colour: ink })), { boxed: true });
}

function choose(story) {
  chosen = story;
  const link = (href, text) => make("a", { href }, text);
  byId("chosen").replaceChildren(...(story ? [
    make("span", { className: "headline", dir: "auto" }, story.title),
    make("small", {}, detail(story)),
    make("div", { className: "inline" },
      link(`preview?${new URLSearchParams({ read: story.id })}`, "What comes next?"),
      link(`story?${new URLSearchParams({ id: story.id })}`, "Its page")),
  ] : []));
  canvas.draw();
}

function list(title, found) {
  byId("found-title").textContent = title;
  byId("found").replaceChildren(...found.slice(0, 30).map((story, n) => {
    const onclick = () => {
      canvas.reveal(story);
      choose(story);
    };
    const headline = make("span", { className: "headline", dir: "auto" }, path.length ? `${n + 1}. ` : "", story.title);
    return make("li", {}, make("button", { onclick }, headline, make("small", {}, detail(story))));
  }));
}

function filter() {
  const found = (matches?.stories.flatMap((id) => storyOf.get(id) ?? []) ?? stories).filter((story) => (group ?? story.group) === story.group);
  const lit = new Set(found);
  for (const story of stories) story.dimmed = !lit.has(story);
  for (const button of byId("legend").children) button.ariaPressed = String(+button.value === group);
  Object.assign(byId("others"), {
    hidden: !matches?.others,
    href: `stories?${new URLSearchParams({ q: byId("search").value })}`,
    textContent: `${plural(matches?.others ?? 0, "story is", "stories are")} not on the map`,
  });
  path = [];
  list(matches || group !== null ? plural(found.length, "story", "stories") : "Most read", found);
}

function refilter() {
  filter();
  canvas.draw();
}

byId("visit").onclick = async () => {
  const answer = await fetch("visit").then((response) => response.json()).catch(() => null);
  byId("search").value = "";
  group = matches = null;
  filter();
  path = (answer?.stories ?? []).flatMap((id) => storyOf.get(id) ?? []);
  if (path.length) for (const story of stories) story.dimmed = !path.includes(story);
  list(path.length ? "One recent visit" : answer ? "No recent visit has two stories" : "Reload the page and try again", path);
  canvas.fit();
  choose();
};
byId("search").oninput = async ({ target }) => {
  const q = target.value;
  if (q.trim()) await new Promise((resolve) => setTimeout(resolve, 200));
  if (q !== target.value) return;
  const answer = q.trim() ? await fetch(`matches?${new URLSearchParams({ q })}`).then((response) => response.json()).catch(() => false) : null;
  if (q !== target.value) return;
  matches = answer || null;
  refilter();
  if (answer === false) list("Reload the page and try again", []);
};
byId("audiences")?.addEventListener("change", refilter);

const legend = [...sections.entries(), ...(sections.length && stories.some((story) => story.group < 0) ? [[-1, "Other"]] : [])];
for (const [value, name] of legend) {
  const onclick = () => {
    group = group === value ? null : value;
    refilter();
  };
  const button = make("button", { className: "key", value, onclick }, name);
  button.style.setProperty("--colour", data.colours.at(value));
  byId("legend").append(button);
}
filter();
