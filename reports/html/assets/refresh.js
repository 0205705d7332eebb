// Loads the page anew from time to time, and keeps the reader's place in it.

const main = document.querySelector('main');
const stale = document.getElementById('stale');
const seconds = Number(main.dataset.refresh);
const focusable = () => [...main.querySelectorAll('a, button, summary, [tabindex]')];
const inUse = () => document.hidden || main.querySelector('#custom[open]') || String(getSelection()) !== '';

function replace(fresh) {
  const open = [...main.querySelectorAll('details[open]')].map((details) => details.id);
  const hidden = [...main.querySelectorAll('.legend [aria-pressed=false]')].map((button) => button.title);
  const scrolled = [...main.querySelectorAll('.scroll')].map((box) => box.scrollTop);
  const focus = focusable().indexOf(document.activeElement);
  const top = scrollY;

  main.replaceChildren(...fresh.children);
  main.querySelectorAll('details').forEach((details) => (details.open = open.includes(details.id)));
  dispatchEvent(new Event('earshot:content'));

  main.querySelectorAll('.legend button').forEach((button) => hidden.includes(button.title) && button.click());
  main.querySelectorAll('.scroll').forEach((box, i) => (box.scrollTop = scrolled[i] ?? 0));
  focusable()[focus]?.focus({ preventScroll: true });
  scrollTo(scrollX, top);
}

async function refresh() {
  try {
    const response = await fetch(location.origin + location.pathname + location.search);
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    if (!inUse()) replace(page.querySelector('main'));
    stale.hidden = true;
  } catch (error) {
    stale.textContent = `These figures are not up to date: Earshot could not be asked (${error.message}). Check that it is running; this page keeps trying.`;
    stale.hidden = false;
  }
}

async function tick() {
  if (!inUse()) await refresh();
  setTimeout(tick, seconds * 1000);
}

if (document.getElementById('old')) await refresh();
if (seconds > 0) setTimeout(tick, seconds * 1000);
