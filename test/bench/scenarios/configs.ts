/** A provider for each list of model ids. Prices differ, so that `auto` has something to choose by. */
export function providers(baseUrl: string, models: string[][], kind = 'openai') {
  const model = (id: string, index: number) => ({
    id,
    price: { input: 0.15 + ((index * 7) % 11) / 100, output: 0.6 },
    contextWindow: 1_000_000,
  });
  return {
    providers: models.map((ids, index) => ({
      id: `p${index}`,
      kind,
      baseUrl: kind === 'gemini' ? `${baseUrl}beta` : baseUrl,
      apiKeys: ['k'],
      models: ids.map(model),
    })),
  };
}

export function oneProvider(baseUrl: string) {
  return providers(baseUrl, [['m']]);
}

export function oneProviderWith(settings: object) {
  return (baseUrl: string) => ({ ...oneProvider(baseUrl), ...settings });
}

export function manyTargets(providerCount: number, modelCount: number) {
  const ids = Array.from({ length: modelCount }, (_, index) => `m${index}`);
  return (baseUrl: string) => providers(baseUrl, Array<string[]>(providerCount).fill(ids));
}
