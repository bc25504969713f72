import { describe, test } from 'node:test';
import cases from './cases.cjs';
import { one, two } from './sdks.mjs';

describe('clock', () => cases.define(test, one, two));
