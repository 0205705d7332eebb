// Offers the browser's time zones, closes the date form, and shows that a page is on its way.

const custom = () => document.getElementById('custom');

function listZones() {
  const zones = ['UTC', ...Intl.supportedValuesOf('timeZone')];
  document.getElementById('zones')?.replaceChildren(...zones.map((zone) => new Option(zone)));
}

listZones();
addEventListener('earshot:content', listZones);

addEventListener('keydown', (event) => {
  if (event.key !== 'Escape' || !custom()?.open) return;
  custom().open = false;
  custom().querySelector('summary').focus();
});

addEventListener('click', (event) => {
  if (custom()?.open && !custom().contains(event.target)) custom().open = false;
});

addEventListener('beforeunload', () => document.body.classList.add('loading'));
addEventListener('pageshow', () => document.body.classList.remove('loading'));
