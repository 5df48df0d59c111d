import type { Attributes } from '@opentelemetry/api';
import { portOf } from '../common/address.js';
import type { ChatRequest } from '../providers/adapter.js';
import type { Target } from '../providers/target.js';
import type { AttemptResult } from './attempt.js';
import type { AttemptRecord } from './decisions/decision.js';

/** The vendors whose name in OpenTelemetry's GenAI conventions differs from ours. */
const PROVIDER_NAMES: Readonly<Record<string, string>> = {
  azure: 'azure.ai.openai',
  gemini: 'gcp.gemini',
  mistral: 'mistral_ai',
  xai: 'x_ai',
};

export function requestAttributes({ provider }: Target, request: ChatRequest): Attributes {
  const vendor = provider.preset ?? provider.kind;
  const url = new URL(provider.settings.baseUrl);
  return {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': PROVIDER_NAMES[vendor] ?? vendor,
    'gen_ai.request.model': request.model,
    'gen_ai.request.max_tokens': request.maxTokens,
    'gen_ai.request.temperature': request.temperature,
    'gen_ai.request.stream': request.stream,
    'server.address': url.hostname,
    'server.port': portOf(url),
    'signalbox.provider': provider.id,
  };
}

export function resultAttributes({ ending, charge, firstTokenMs }: AttemptResult, record: AttemptRecord): Attributes {
  return {
    'gen_ai.response.finish_reasons': ending.type === 'finished' ? [ending.reason] : undefined,
    'gen_ai.response.time_to_first_chunk': firstTokenMs && firstTokenMs / 1000,
    'gen_ai.usage.input_tokens': charge?.usage.inputTokens,
    'gen_ai.usage.output_tokens': charge?.usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': charge?.usage.cachedInputTokens,
    'gen_ai.usage.cache_creation.input_tokens': charge?.usage.cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': charge?.usage.reasoningTokens,
    'http.response.status_code': record.status,
    'signalbox.outcome': record.outcome,
    'signalbox.cost.usd': record.cost ?? undefined,
    'signalbox.usage.estimated': record.estimated,
  };
}
