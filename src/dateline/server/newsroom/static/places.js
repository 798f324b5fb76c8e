// The Places page, in Mercator's projection. The gazetteer's towns sketch the land, so no tiles are fetched.
"use strict";

function projected(latitude, longitude) {
  const angle = (Math.max(-85, Math.min(85, latitude)) * Math.PI) / 180;
  return { x: longitude, y: (Math.asinh(Math.tan(angle)) * 180) / Math.PI };
}

const places = data.places.map(([north, east, name, readers, readerShare, stories, storyShare]) => (
  { ...projected(north, east), name, readers, readerShare, stories, storyShare }));
const towns = data.towns.map(([north, east, name], rank) => ({ ...projected(north, east), name, size: rank < 40 ? 5 : 3 }));
const largest = Math.max(...places.flatMap((place) => [place.readerShare, place.storyShare]));
const diameter = (share) => 64 * Math.sqrt(share / largest);
for (const place of places) place.size = diameter(Math.max(place.readerShare, place.storyShare));

// A local paper's one story from abroad must not shrink its own county to a dot.
function heartland() {
  const weight = (place) => place.readerShare + place.storyShare / 2;
  const home = places.reduce((a, b) => (weight(b) > weight(a) ? b : a));
  const distance = (place) => Math.hypot(place.x - home.x, place.y - home.y);
  const outward = [...places].sort((a, b) => distance(a) - distance(b));
  let left = 0.75 * places.reduce((sum, place) => sum + weight(place), 0);
  const reach = 2.5 * distance(outward.find((place) => (left -= weight(place)) <= 0));
  return outward.filter((place) => distance(place) <= Math.max(reach, 0.5));
}

const canvas = Canvas(places, {
  least: 0.2,
  first: heartland(),
  describe: ({ name, readers, stories }) => [
    name, `${readers ? plural(readers, "reader", "readers") : "Few readers"}, ${plural(stories, "story", "stories")}`,
  ],
});
const sized = (share) => () => places.filter((place) => place[share]).map((place) => ({ ...place, size: diameter(place[share]) }));

canvas.layer("scatter", ["x", "y", "size"], () => towns, () => ({ fill_color: colour("edge"), fill_alpha: 0.35, line_color: null }));
canvas.layer("scatter", ["x", "y", "size"], sized("readerShare"), () => ({ fill_color: colour("first"), fill_alpha: 0.55, line_color: null }));
canvas.layer("scatter", ["x", "y", "size"], sized("storyShare"), () => ({ fill_color: null, line_color: colour("second"), line_width: 2 }));

const named = new Set(places.map((place) => place.name));
const landmarks = towns.filter((town) => !named.has(town.name));
canvas.labels(() => {
  const label = (text_color) => ({ x, y, name, size }) => (
    { x, y, text: name.slice(0, 40), lifts: [size / 2 + 10, -size / 2 - 10], text_color });
  return [...places.map(label(colour("ink"))), ...landmarks.map(label(colour("edge")))];
}, () => ({}));
canvas.show();
