// Draws each canvas from the chart that the server described in its data-chart.

const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const full = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 2 });
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const isStacked = (spec) => spec.kind === 'columns' || spec.kind === 'areas';

function colour(series, index) {
  if (series.reference) return style('text');
  return style(series.other ? 'other' : `series-${index % 8}`);
}

function dataset(spec, series, index) {
  const tint = colour(series, index);
  const common = { label: series.name, data: series.values, borderColor: tint, backgroundColor: tint };
  const line = { ...common, type: 'line', pointRadius: 0, pointHoverRadius: 3, cubicInterpolationMode: 'monotone' };
  if (series.reference) return { ...line, borderWidth: 1.25, borderDash: [4, 3], stack: 'reference', order: -1 };
  switch (spec.kind) {
    case 'lines':
      return { ...line, borderWidth: 2, pointRadius: spec.labels.length <= 31 ? 2.5 : 0 };
    case 'areas':
      return { ...line, borderWidth: 0, backgroundColor: `${tint}d9`, fill: index === 0 ? 'origin' : '-1', stack: 'all' };
    default:
      return { ...common, type: 'bar', maxBarThickness: spec.kind === 'bars' ? 22 : 72, categoryPercentage: 0.85, stack: 'all' };
  }
}

function scales(spec) {
  const across = spec.kind === 'bars';
  const values = {
    stacked: isStacked(spec),
    beginAtZero: true,
    border: { display: false },
    grid: { color: style('grid'), drawTicks: false },
    ticks: { maxTicksLimit: 6, padding: 8, callback: (value) => compact.format(value) },
  };
  const labels = {
    stacked: isStacked(spec),
    border: { color: style('line') },
    grid: { display: false },
    afterBuildTicks: (axis) => (axis.ticks = axis.ticks.filter((tick) => across || spec.ticks[tick.value])),
    ticks: {
      maxRotation: 0,
      autoSkip: !across,
      autoSkipPadding: 16,
      callback(index) {
        return shorten(spec.ticks[index], this.chart.width < 500 ? 18 : 48);
      },
    },
  };
  return across ? { x: values, y: labels } : { x: labels, y: values };
}

function tooltip(spec) {
  const total = (items) => items.filter((item) => item.dataset.stack === 'all').reduce((sum, item) => sum + item.raw, 0);
  return {
    padding: 10,
    boxPadding: 4,
    usePointStyle: true,
    filter: (item) => item.raw !== null,
    callbacks: {
      label: (item) => `${shorten(item.dataset.label, 44)}: ${full.format(item.raw)}`,
      footer: (items) => (isStacked(spec) && items.length > 1 ? `Total: ${full.format(total(items))}` : ''),
    },
  };
}

function plot(spec) {
  const target = (event, chart) => {
    const [hit] = chart.getElementsAtEventForMode(event, 'nearest', { intersect: true }, false);
    return hit && spec.series[hit.datasetIndex].url;
  };
  return {
    type: spec.kind === 'lines' || spec.kind === 'areas' ? 'line' : 'bar',
    data: { labels: spec.labels, datasets: spec.series.map((series, index) => dataset(spec, series, index)) },
    options: {
      indexAxis: spec.kind === 'bars' ? 'y' : 'x',
      interaction: { mode: 'index', intersect: false, axis: spec.kind === 'bars' ? 'y' : 'x' },
      scales: scales(spec),
      plugins: { legend: { display: false }, tooltip: tooltip(spec) },
      onHover: (event, _, chart) => chart.canvas.classList.toggle('link', Boolean(target(event, chart))),
      onClick: (event, _, chart) => target(event, chart) && location.assign(target(event, chart)),
    },
  };
}

function cloud(spec, canvas) {
  const counts = spec.series[0].values;
  const most = Math.max(...counts);
  const weights = counts.map((count) => Math.sqrt(count / most));
  // The words are sized to cover a third of the box, which leaves room to place them all.
  const area = weights.reduce((sum, weight, i) => sum + weight * weight * spec.labels[i].length * 0.6, 0);
  const { clientWidth, clientHeight } = canvas.parentElement;
  const largest = Math.min(Math.sqrt((clientWidth * clientHeight) / 3 / area), clientWidth / 9, 88, (clientWidth * 1.4) / spec.labels[0].length);
  Object.assign(canvas, { width: clientWidth, height: clientHeight });
  return {
    type: 'wordCloud',
    data: {
      labels: spec.labels,
      datasets: [{ data: weights.map((weight) => Math.max(10, weight * largest)), color: counts.map((_, i) => colour({}, i % 5)) }],
    },
    options: {
      responsive: false, // the layout fails in a box that has become too small for its words
      elements: { word: { minRotation: 0, maxRotation: 0, padding: 6, family: Chart.defaults.font.family, hoverColor: style('text') } },
      plugins: { legend: { display: false }, tooltip: { callbacks: { label: (item) => full.format(counts[item.dataIndex]) } } },
    },
  };
}

// The legend is made of buttons, so that it wraps on a phone and works by keyboard.
function legend(spec, chart) {
  if (spec.series.length < 2 && spec.kind !== 'lines') return [];
  return spec.series.map((series, index) => {
    const button = document.createElement('button');
    const swatch = button.appendChild(document.createElement('i'));
    swatch.className = series.reference ? 'reference' : '';
    swatch.style.color = colour(series, index);
    button.append(shorten(series.name, 44));
    button.title = `Show or hide ${series.name}`;
    button.ariaPressed = 'true';
    button.addEventListener('click', () => {
      chart.setDatasetVisibility(index, !chart.isDatasetVisible(index));
      button.ariaPressed = String(chart.isDatasetVisible(index));
      chart.update();
    });
    return button;
  });
}

function drawAll() {
  if (!window.Chart) return;
  Object.values(Chart.instances).forEach((chart) => chart.destroy());
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: style('muted') });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll('canvas[data-chart]')) {
    const spec = JSON.parse(canvas.dataset.chart);
    if (!spec.series || !canvas.offsetParent) continue;
    if (spec.kind === 'bars') canvas.parentElement.style.height = `${spec.labels.length * 28 + 40}px`;
    const chart = new Chart(canvas, spec.kind === 'cloud' ? cloud(spec, canvas) : plot(spec));
    canvas.closest('.panel').querySelector('.legend').replaceChildren(...legend(spec, chart));
  }
}

drawAll();
addEventListener('earshot:content', drawAll);
addEventListener('earshot:theme', drawAll);
