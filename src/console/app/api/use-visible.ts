import { useEffect, useState } from 'preact/hooks';

/** A hidden tab asks for nothing: a browser allows only six connections to a server, over all its tabs. */
export function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return visible;
}
