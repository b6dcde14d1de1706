// Lists what a visitor would stumble on in the page as it is shown now.
(() => {
  const flaws = [];
  const root = document.querySelector("dialog[open]") ?? document.body;
  const shown = [...root.querySelectorAll("*")].filter((element) => element.checkVisibility({ visibilityProperty: true }));
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

  // WCAG's relative luminance of colours that are painted over each other.
  function luminance(colours) {
    for (const colour of colours) {
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((v) => (v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }
  const behind = (element) => (element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : ["white"]);

  for (const scroller of [document.documentElement, root]) {
    if (scroller.scrollWidth > scroller.clientWidth) flaws.push(`${scroller.tagName} scrolls sideways`);
  }
  for (const element of shown) {
    const text = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data).join("").trim();
    if (element.matches("input, select, textarea") && !element.labels[0]?.textContent.trim() && !element.ariaLabel) flaws.push(`${element.name} has no label`);
    if (element.matches("button") && !element.textContent.trim()) flaws.push(`.${element.className} has no words`);
    if (/undefined|NaN|\[object/.test(text)) flaws.push(`"${text}" is not filled in`);
    if (!text) continue;
    const [dark, light] = [luminance(behind(element)), luminance([...behind(element), getComputedStyle(element).color])].sort((a, b) => a - b);
    if ((light + 0.05) / (dark + 0.05) < 4.5) flaws.push(`"${text}" is too faint`);
  }
  return flaws.join("\n");
})()
