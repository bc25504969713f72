name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency: release

jobs:
  test:
    permissions:
      contents: read
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write # to move the major version's tag
      packages: write # to push the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The tag names the package's version
        run: grep --fixed-strings "\"${GITHUB_REF_NAME#v}\"" src/mcp_trace/version.py
      - name: Publish the image
        id: image
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker run --rm --privileged tonistiigi/binfmt --install arm64
          docker buildx create --use
          docker buildx build --push --platform linux/amd64,linux/arm64 --metadata-file image.json \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "$image:$GITHUB_REF_NAME" --tag "$image:${GITHUB_REF_NAME%%.*}" .
          echo "reference=$image@$(jq --raw-output '."containerimage.digest"' image.json)" >> "$GITHUB_OUTPUT"
      - name: Move the major version's tag to a commit that names the image
        env:
          GH_TOKEN: ${{ github.token }}
          IMAGE: ${{ steps.image.outputs.reference }}
        run: |
          gh auth setup-git
          scripts/tag-release "$GITHUB_REF_NAME" "$IMAGE"
