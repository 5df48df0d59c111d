import { gzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { startSignalbox } from '../support/signalbox.js';

describe("the console's files", () => {
  it.each(['/console', '/console/'])(
    'load from this server alone at %s under a prefix, within 200 kB gzipped',
    async (path) => {
      const { url } = await startSignalbox({ env: { PUBLIC_URL: 'https://agents.example/box' } });
      const page = await fetch(`${url}/box${path}`);
      expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; (?!.*(unsafe|\*|https?:))/);
      const html = await page.text();
      const links = Array.from(html.matchAll(/(?:src|href)="([^"]+)"/g), ([, link]) => new URL(link!, page.url).href);
      expect(links).toEqual(['icon.svg', 'app.css', 'app.js'].map((file) => `${url}/box/console/${file}`));
      let bytes = gzipSync(html).length;
      for (const link of links) {
        const response = await fetch(link);
        expect(response.status).toBe(200);
        bytes += gzipSync(await response.arrayBuffer()).length;
      }
      expect(bytes).toBeLessThan(200_000);
    },
  );

  it("include the bundled libraries' licences, and nothing outside the bundle", async () => {
    const { url } = await startSignalbox();
    const licences = await (await fetch(`${url}/console/licenses.txt`)).text();
    for (const name of ['preact', 'uplot', 'eventsource-parser'])
      expect(licences).toMatch(new RegExp(`^${name} .+\\n\\n.*MIT`, 'm'));
    expect((await fetch(`${url}/console/..%2Fsrc%2Fmain.js`)).status).toBe(404);
  });
});
