type Operation = { parameters?: { name: string; in: string }[] };

/** Reads a server's OpenAPI document, and gives a test of whether it has a request's route and query parameters. */
export async function documentedBy(root: URL) {
  const document = await fetch(new URL('openapi.json', root));
  const { paths } = (await document.json()) as { paths: Record<string, Partial<Record<string, Operation>>> };
  return (method: string, { href, pathname, searchParams }: URL): boolean => {
    const path = pathname.slice(root.pathname.length - 1);
    const fits = (template: string) => new RegExp(`^${template.replace(/\{\w+\}/g, '[^/]+')}$`).test(path);
    const operation = paths[path in paths ? path : (Object.keys(paths).find(fits) ?? '')]?.[method.toLowerCase()];
    if (!operation || !href.startsWith(root.href)) return false;
    const known = (operation.parameters ?? []).filter((each) => each.in === 'query').map(({ name }) => name);
    return [...searchParams.keys()].every((name) => known.includes(name));
  };
}
