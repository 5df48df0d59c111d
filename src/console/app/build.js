import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = 'dist/console';

const { metafile } = await build({
  entryPoints: [
    { in: 'src/console/app/main.tsx', out: 'app' },
    { in: 'src/console/app/styles/index.css', out: 'app' },
    { in: 'src/console/app/index.html', out: 'index' },
    { in: 'src/console/app/icon.svg', out: 'icon' },
  ],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir,
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome120', 'firefox124', 'safari17.4'],
  metafile: true,
});

const libraries = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const notices = [...new Set(libraries)].map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, 'utf8')}`;
});
writeFileSync(`${outdir}/licenses.txt`, notices.join('\n\n'));
