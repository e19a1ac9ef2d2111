// The shape of yeanay-multi. training/trainer/model.py has the same model, and a test holds the two together.

/** The base's twelfth is left out: its attention scores run into the thousands, which neither 8 nor 16 bits can hold. */
export const LAYERS = 11;
export const HEADS = 12;
export const HEAD_WIDTH = 64;
export const WIDTH = HEADS * HEAD_WIDTH;
export const NORM_EPSILON = 1e-7;
export const POSITION_ROWS = 512;

/** In the first layers a text sees only itself, so a claim's way through them serves every chat and turn. */
export const LOCAL_LAYERS = 4;
export const CROSS_LAYERS = Array.from({ length: LAYERS - LOCAL_LAYERS }, (_, at) => LOCAL_LAYERS + at);

/** How an earlier piece of the window stands to whatever reads it. It reaches the model as a learnt vector. */
export const RELATION = {
  endOfLatest: 0,
  restOfLatest: 1,
  oneBack: 2,
  twoBack: 3,
  older: 4,
  facts: 5,
} as const;
export const RELATIONS = Object.keys(RELATION).length;

/**
 * The columns of an earlier token's key or value, after its own. A query has 1 at `bias`, its own segment's log-weight
 * at `own`, and a score for each relation. Only one extra token has a 1 at `own`, and it stands for that segment.
 */
export const COLUMNS = {
  bias: HEAD_WIDTH,
  own: HEAD_WIDTH + 1,
  relations: HEAD_WIDTH + 2,
  width: HEAD_WIDTH + 2 + RELATIONS,
} as const;

/** What a token belongs to. It too is a learnt vector, so no text can pass for a speaker's name or a key. */
export const MARK = { user: 0, assistant: 1, other: 2, claim: 3 } as const;
/** Added to the mark of a speaker's name and of a JSON key. */
export const LABEL_MARK = 4;

/** How far inside a text its tokens stand, for their distance to the tokens of an earlier piece. */
export const STANDPOINT = 6;

/** A longer message is read in pieces, which keeps the cost of a window linear and each run short. */
export const PIECE_TOKENS = 160;
/** How many tokens before it a piece sees. A claim sees the whole window. */
export const LOOKBACK_TOKENS = 512;
/** A claim cannot be cut into pieces, and the cost of one grows with the square of its length. */
export const MAX_CLAIM_TOKENS = 1_024;
