import { type ComponentChildren, createPortal } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Form, type FormProps } from './form.js';

interface DialogProps {
  title: string;
  onClose: () => void;
  children: (close: () => void) => ComponentChildren;
}

/** The browser's own modal, which holds the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // Outside the view, because a live list may move its rows, and a modal that is moved stops being one.
  return createPortal(
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>,
    document.body,
  );
}

/** A button that asks before it acts: for some fields, or only for assent. */
export function Ask({
  label,
  title,
  primary,
  onSubmit,
  ...form
}: FormProps & { label: string; title: string; primary?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={primary ? 'primary' : ''} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          {(close) => (
            <Form
              {...form}
              onSubmit={(values) => onSubmit(values).then(close)}
              buttons={
                <button type="button" onClick={close}>
                  Go back
                </button>
              }
            />
          )}
        </Dialog>
      )}
    </>
  );
}
