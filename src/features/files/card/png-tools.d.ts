declare module "png-tools" {
  export const ChunkType: { readonly tEXt: number };
  export function reader(
    file: Uint8Array,
    options: { copy: boolean },
    read: (type: number, data: Uint8Array) => void,
  ): void;
}
