// The range of days that all of a page's charts show. It is kept in the address.

const DAY = 86400000; // days are counted from 1970
const FEWEST_DAYS = 7;
const DEFAULT_MONTHS = 12;

const isoDate = (day) => new Date(day * DAY).toISOString().slice(0, 10);
const dayOf = (isoText) => Date.parse(isoText) / DAY;

class DayRange {
  #followers = [];
  #saving;

  constructor(first, last) {
    Object.assign(this, { first, last });
  }

  follow(follower) {
    this.#followers.push(follower);
  }

  // The address says #from=2008-09-02&to=2008-12-31. Without `to` the range ends at the latest day.
  followAddress() {
    const read = () => {
      const given = new URLSearchParams(location.hash.slice(1));
      const [from, to] = ["from", "to"].map((end) => dayOf(given.get(end)));
      this.#show(isNaN(from) ? this.monthsBack(DEFAULT_MONTHS) : from, isNaN(to) ? this.last : to);
    };
    addEventListener("hashchange", () => location.hash.includes("=") && read());
    read();
  }

  monthsBack(months) {
    const date = new Date(this.last * DAY);
    return Math.max(months ? date.setUTCMonth(date.getUTCMonth() - months) / DAY : -Infinity, this.first);
  }

  showMonths(months) {
    this.select(this.monthsBack(months), this.last);
  }

  zoom(around, factor) {
    const away = factor > 1 ? 1 : 0; // or rounding would hold a short range still
    this.select(around + factor * (this.from - around) - away, around + factor * (this.to - around) + away);
  }

  // Slides just far enough.
  include(day) {
    const shift = Math.min(day - this.from, 0) + Math.max(day - this.to, 0);
    if (shift) this.select(this.from + shift, this.to + shift);
  }

  select(one, other) {
    this.#show(one, other);
    // Browsers limit how often the address may change, and a pinch changes the range often.
    clearTimeout(this.#saving);
    const address = `#from=${isoDate(this.from)}&to=${isoDate(this.to)}`;
    this.#saving = setTimeout(() => history.replaceState(null, "", address), 50);
  }

  #show(one, other) {
    const inside = (day) => Math.round(Math.max(this.first, Math.min(day, this.last)));
    this.from = inside(Math.min(one, other, this.last - FEWEST_DAYS));
    this.to = inside(Math.max(one, other, this.from + FEWEST_DAYS));
    for (const follower of this.#followers) follower();
  }
}

function setUpControls(controls, range) {
  const buttons = controls.querySelectorAll("button");
  const [from, to] = controls.querySelectorAll("input");
  const crises = controls.querySelector("select");
  const windowOf = (option) => option.value.split("/").map(dayOf);
  let beforeTyping, typedInto; // not the active element, which Chromium forgets between a date's parts

  for (const button of buttons) button.addEventListener("click", () => range.showMonths(+button.dataset.months));
  crises.addEventListener("change", () => crises.value && range.select(...windowOf(crises)));
  for (const input of [from, to]) {
    // While a year is being typed it passes through 0002, 0020 and 0200.
    input.addEventListener("change", () => dayOf(input.value) > dayOf("1000") && apply(input));
    input.addEventListener("blur", update);
  }

  // A date beyond the other end takes that end with it, and the range keeps its length. Each key
  // starts from the range before the first, so a half-typed date leaves no trace.
  function apply(input) {
    const old = beforeTyping ?? { from: range.from, to: range.to };
    const [day, length] = [dayOf(input.value), old.to - old.from];
    typedInto = input;
    if (input === from) range.select(day, day < old.to ? old.to : day + length);
    else range.select(day > old.from ? old.from : day - length, day);
    [beforeTyping, typedInto] = [old, undefined];
  }

  function update() {
    beforeTyping = undefined;
    const isShown = (start, end) => Math.max(start, range.first) === range.from && Math.min(end, range.last) === range.to;
    // A short history fits several choices at once, and "All" is then the true one.
    const pressed = [...buttons].findLast((button) => isShown(range.monthsBack(+button.dataset.months), range.last));
    for (const button of buttons) button.ariaPressed = button === pressed;
    crises.value = [...crises.options].find((option) => !pressed && isShown(...windowOf(option)))?.value ?? "";
    for (const [input, day] of [[from, range.from], [to, range.to]]) {
      if (input !== typedInto) input.value = isoDate(day);
    }
  }
  range.follow(update);
}
