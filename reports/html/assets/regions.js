// Spells out country codes.

const names = new Intl.DisplayNames('en', { type: 'region' });

function spell() {
  for (const element of document.querySelectorAll('[data-region]')) {
    if (/^[A-Z]{2}$/.test(element.textContent)) element.textContent = names.of(element.textContent);
  }
}

spell();
addEventListener('earshot:content', spell);
