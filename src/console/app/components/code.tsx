import { useEffect, useState } from 'preact/hooks';

export function CopyButton({ text, label = 'Copy' }: { text: () => string; label?: string }) {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(undefined), 2500);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text());
      setOutcome('Copied');
    } catch {
      // A page without TLS has no clipboard.
      setOutcome('Select the text to copy it');
    }
  };
  return (
    <button type="button" aria-live="polite" onClick={() => void copy()}>
      {outcome ?? label}
    </button>
  );
}

export function Code({ children }: { children: string }) {
  return (
    <div class="code">
      <pre>{children}</pre>
      <CopyButton text={() => children} />
    </div>
  );
}
