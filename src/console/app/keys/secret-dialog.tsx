import { Code } from '../components/code.js';
import { Dialog } from '../components/dialog.js';

export function SecretDialog({ id, secret, onClose }: { id: string; secret: string; onClose: () => void }) {
  return (
    <Dialog title={`The secret of ${id}`} onClose={onClose}>
      {(close) => (
        <div class="stack">
          <p>Copy it now. The server keeps only a hash, so it cannot be shown again.</p>
          <Code>{secret}</Code>
          <div class="actions end">
            <button type="button" class="primary" onClick={close}>
              I have saved it
            </button>
          </div>
        </div>
      )}
    </Dialog>
  );
}
