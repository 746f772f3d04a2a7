# Publishes the site, the PDF and the notebooks for Colab.
# Once, in the repository's settings, set Pages > Source to "GitHub Actions".
name: Publish

on:
  workflow_run:
    workflows: [CI]
    types: [completed]
    branches: [main]

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  publish:
    # Only what was pushed to this repository's main, and passed every test.
    if: github.event.workflow_run.conclusion == 'success' && github.event.workflow_run.event == 'push'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: book-python-3.11
          path: site
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5

  # Colab opens only notebooks that are in a repository. Each run replaces this branch.
  colab:
    needs: publish
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: book-python-3.11
          path: site
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - working-directory: site/_sources/notebooks
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --initial-branch reader-edition
          git add .
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit --message "Publish the reader's edition"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" reader-edition
