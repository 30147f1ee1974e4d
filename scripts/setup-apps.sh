#!/usr/bin/env bash
# Installs the apps of `./x apps` into .tools/apps, and prepares those whose first start is slow.
set -euo pipefail
cd "$(dirname "$0")/.."
sites="$PWD/tests/apps/sites"
mkdir -p .tools/apps
cd .tools/apps
apps="$PWD"

if ! cmp -s "$sites/../requirements.txt" python/requirements.txt; then
  echo "setup: installing Django, Wagtail, JupyterLab and Streamlit into .tools/"
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check --requirement "$sites/../requirements.txt"
  cp "$sites/../requirements.txt" python/
fi

if [ ! -x code-server/bin/code-server ]; then
  command -v micromamba >/dev/null || { echo "setup: please install micromamba, which installs code-server" >&2; exit 1; }
  echo "setup: installing code-server into .tools/"
  micromamba create --quiet --yes --prefix "$apps/code-server" --channel conda-forge code-server=4.114.0
fi

# Unpacked and not installed, as the package would bring a web server and start it.
if [ ! -e mediawiki/usr/share/mediawiki/extensions/VisualEditor ]; then
  command -v apt-get >/dev/null || { echo "setup: MediaWiki comes from Debian's package, which needs apt" >&2; exit 1; }
  echo "setup: unpacking MediaWiki into .tools/"
  apt-get download -qq mediawiki mediawiki-classes 2>/dev/null
  for package in mediawiki*.deb; do dpkg --extract "$package" mediawiki; done
  rm mediawiki*.deb
  (cd mediawiki/usr/share/mediawiki && rm extensions config images LocalSettings.php && ln -s extensions-core extensions)
fi

# make_wagtail_site PYTHON_FOLDER SITE_FOLDER
make_wagtail_site() (
  ! cmp -s "$sites/wagtail_article.py" "$2/wagtail_article.py" || return 0
  echo "setup: making a Wagtail site in .tools/"
  rm -rf "$2"
  "$1/bin/wagtail" start news >/dev/null
  mv news "$2"
  cd "$2"
  cat "$sites/wagtail_article.py" >>home/models.py
  printf 'WAGTAIL_ENABLE_UPDATE_CHECK = False\nWAGTAIL_GRAVATAR_PROVIDER_URL = None\n' >>news/settings/base.py
  "$1/bin/python" manage.py makemigrations --verbosity 0
  "$1/bin/python" manage.py migrate --verbosity 0
  cp "$sites/wagtail_article.py" .
)
make_wagtail_site "$apps/python" wagtail

# With `releases`, also the older releases that flows are saved on.
[ "${1:-}" = releases ] || exit 0
while read -r requirement; do
  release="$apps/releases/${requirement/==/-}"
  if [ ! -e "$release/installed" ]; then
    echo "setup: installing $requirement into .tools/"
    python3 -m venv --without-pip "$release"
    python/bin/pip --python "$release/bin/python" install --quiet --disable-pip-version-check --no-compile "$requirement"
    touch "$release/installed"
  fi
  [[ "$requirement" != wagtail* ]] || make_wagtail_site "$release" "$release/site"
done <"$sites/../older-releases.txt"
