import { expect, it } from 'vitest';
import { ByteWriter, Stops } from '../../src/task/records/bytes';

const stops = new Stops((character) => character === '\t');

it.each(['a', 'é'])('stops at a stop or half a pair anywhere in a short or long run of %s', (letter) => {
  for (let length = 1; length < 40; length++) {
    for (let at = 0; at < length; at++) {
      for (const odd of ['\t', '\ud800', '\udc00', '\ufffd', '😀']) {
        const text = letter.repeat(at) + odd + letter.repeat(length - at - 1);
        const reached = odd === '\t' || !odd.isWellFormed() ? at : text.length;
        const out = new ByteWriter();
        expect([out.text(text, 0, stops), out.take().toString()]).toEqual([reached, text.slice(0, reached)]);
      }
    }
  }
});
